const crypto = require('node:crypto');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const store = require('./store');
const views = require('./views');

const ACCOUNTS = new Map([['ordinace', 'ukazka'], ['recepce', 'ukazka']]);
const sessions = new Map();

function readPatient(form) {
  const text = (key) => (form.get(key) ?? '').trim();
  return { name: text('name'), species: text('species'), weight: Number(text('weight')), phone: text('phone'), allergy: text('allergy') };
}

function patientError(p) {
  if (!p.name) return 'Vyplňte jméno.';
  if (!(p.weight > 0)) return 'Hmotnost musí být kladná.';
  if (!/^\d{9}$/.test(p.phone.replaceAll(' ', ''))) return 'Telefon musí mít devět číslic.';
  return '';
}

function patientPages(db, patient, action, form, user) {
  const isVet = user === 'ordinace';
  if (action === 'upravit') {
    if (!form) return { title: 'Úprava karty', body: views.patientForm(patient) };
    const edited = readPatient(form);
    const error = patientError(edited);
    if (error) return { title: 'Úprava karty', body: views.patientForm(edited, error), status: 422 };
    Object.assign(patient, edited);
    store.save(db);
    return { to: `/pacienti/${patient.id}` };
  }
  if (action === 'navsteva') {
    if (!isVet) return { title: 'Jen pro lékaře', body: '', status: 403 };
    if (!form) return { title: 'Nová návštěva', body: views.visitForm() };
    const services = form.getAll('service');
    if (!services.length) return { title: 'Nová návštěva', body: views.visitForm('Vyberte alespoň jeden úkon.'), status: 422 };
    db.visits.push({ id: store.nextId(db.visits), patient: patient.id, date: form.get('date'), note: form.get('note'), services, paid: false });
    store.save(db);
    return { to: `/pacienti/${patient.id}` };
  }
  const visits = db.visits.filter((v) => v.patient === patient.id).sort((a, b) => b.date.localeCompare(a.date));
  return { title: patient.name, body: views.card(patient, visits, isVet) };
}

function route(url, form, user) {
  const db = store.load();
  const [, section, id, action] = url.pathname.split('/');
  if (!section) return { to: '/pacienti' };
  if (section === 'cenik') return { title: 'Ceník', body: views.prices() };
  if (section === 'pokladna') return { title: 'Pokladna', body: views.till(db.visits.filter((v) => !v.paid), db.patients) };
  if (section === 'pacienti' && !id) {
    const query = url.searchParams.get('q') ?? '';
    const species = url.searchParams.get('druh') ?? '';
    const page = Math.max(1, Number(url.searchParams.get('strana')) || 1);
    return { title: 'Pacienti', body: views.list(store.search(db, query, species), query, species, page) };
  }
  if (section === 'pacienti' && id === 'novy') {
    if (!form) return { title: 'Nový pacient', body: views.patientForm({}) };
    const fresh = { id: store.nextId(db.patients), ...readPatient(form) };
    const error = patientError(fresh);
    if (error) return { title: 'Nový pacient', body: views.patientForm(fresh, error), status: 422 };
    db.patients.push(fresh);
    store.save(db);
    return { to: `/pacienti/${fresh.id}` };
  }
  const patient = section === 'pacienti' && db.patients.find((p) => p.id === Number(id));
  if (patient) return patientPages(db, patient, action, form, user);
  const visit = section === 'ucty' && db.visits.find((v) => v.id === Number(id));
  if (!visit) return { title: 'Stránka nenalezena', body: '', status: 404 };
  if (!form) return { title: `Účet č. ${visit.id}`, body: views.bill(visit, db.patients.find((p) => p.id === visit.patient)) };
  visit.paid = true;
  store.save(db);
  return { to: url.pathname };
}

function signIn(form, res) {
  if (!form) return { title: 'Přihlášení', body: views.login() };
  if (ACCOUNTS.get(form.get('user')) !== form.get('password')) return { title: 'Přihlášení', body: views.login('Nesprávné údaje.') };
  const token = crypto.randomUUID();
  sessions.set(token, form.get('user'));
  res.setHeader('Set-Cookie', `sid=${token}; Path=/; HttpOnly; SameSite=Lax`);
  return { to: '/pacienti' };
}

async function handle(req, res) {
  const url = new URL(req.url, 'http://localhost');
  if (url.pathname === '/style.css') {
    return res.writeHead(200, { 'Content-Type': 'text/css' }).end(fs.readFileSync(path.join(__dirname, 'public/style.css')));
  }
  const chunks = [];
  for await (const chunk of req) chunks.push(chunk);
  const form = req.method === 'POST' ? new URLSearchParams(Buffer.concat(chunks).toString()) : null;
  const token = /sid=([\w-]+)/.exec(req.headers.cookie ?? '')?.[1];
  if (form && url.pathname === '/odhlaseni') sessions.delete(token);
  const user = sessions.get(token);
  let reply = { to: '/prihlaseni' };
  if (url.pathname === '/prihlaseni') reply = signIn(form, res);
  else if (user) reply = route(url, form, user);
  if (reply.to) return res.writeHead(303, { Location: reply.to }).end();
  return res.writeHead(reply.status ?? 200, { 'Content-Type': 'text/html; charset=utf-8' }).end(views.layout(reply.title, reply.body, user));
}

http.createServer((req, res) => handle(req, res).catch((error) => {
  console.error(error);
  res.writeHead(500, { 'Content-Type': 'text/plain; charset=utf-8' }).end('Chyba serveru');
})).listen(process.env.PORT ?? 3000, '127.0.0.1');
