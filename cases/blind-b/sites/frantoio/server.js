const http = require('node:http');
const fs = require('node:fs');
const path = require('node:path');
const crypto = require('node:crypto');
const archivio = require('./lib/archivio');
const { costo } = require('./lib/calcoli');
const { leggiNumero } = require('./lib/formati');
const { pesoValido, convalidaConferimento, convalidaOlio } = require('./lib/convalida');
const { pagina } = require('./viste/struttura');
const generali = require('./viste/generali');
const viste = require('./viste/conferimenti');

const PER_PAGINA = 4;
const sessioni = new Map();
const rotte = [];

function rotta(metodo, schema, gestore, { pubblica = false } = {}) {
  rotte.push({ metodo, schema: new RegExp(`^${schema.replace(':id', '(\\d+)')}$`), gestore, pubblica });
}

rotta('GET', '/accedi', () => generali.accesso(), { pubblica: true });

rotta('POST', '/accedi', ({ db, campi }) => {
  const operatore = db.operatori.find((o) => o.utente === campi.utente);
  const impronta = operatore && crypto.scryptSync(campi.parola ?? '', operatore.sale, 16, { N: 1024 }).toString('hex');
  if (!operatore || impronta !== operatore.impronta) return generali.accesso('Credenziali non valide.');
  const sid = crypto.randomUUID();
  sessioni.set(sid, operatore.utente);
  return { vai: '/', cookie: `sid=${sid}; Path=/; HttpOnly; SameSite=Lax` };
}, { pubblica: true });

rotta('POST', '/esci', ({ sid }) => {
  sessioni.delete(sid);
  return { vai: '/accedi' };
});

rotta('GET', '/tariffe', ({ query }) => {
  if (query.kg === undefined) return generali.tariffe(query);
  const kg = leggiNumero(query.kg);
  if (!pesoValido(kg)) return generali.tariffe(query, { errore: 'Peso non valido.' });
  return generali.tariffe(query, costo({ kg, filtrazione: query.filtrazione === 'si' }, query.socio === 'si'));
}, { pubblica: true });

rotta('GET', '/', ({ db, query }) => {
  const filtri = { cliente: query.cliente ?? '', stato: query.stato ?? '' };
  const trovati = db.conferimenti
    .filter((c) => !filtri.cliente || c.clienteId === Number(filtri.cliente))
    .filter((c) => !filtri.stato || (c.litri === null ? 'attesa' : 'molito') === filtri.stato)
    .sort((a, b) => a.data.localeCompare(b.data) || a.id - b.id);
  const pagine = Math.max(1, Math.ceil(trovati.length / PER_PAGINA));
  const numero = Math.min(pagine, Math.max(1, parseInt(query.pagina, 10) || 1));
  const righe = trovati.slice((numero - 1) * PER_PAGINA, numero * PER_PAGINA);
  const kgTotali = trovati.reduce((somma, c) => somma + c.kg, 0);
  return viste.elenco({ clienti: db.clienti, righe, filtri, numero, pagine, kgTotali });
});

rotta('GET', '/clienti', ({ db }) => generali.clienti(db));

rotta('GET', '/conferimenti/nuovo', ({ db }) => viste.modulo(db.clienti, {}));

rotta('POST', '/conferimenti/nuovo', ({ db, campi }) => {
  const { valori, errori } = convalidaConferimento(db, campi);
  if (errori.length) return viste.modulo(db.clienti, { ...valori, kg: campi.kg }, errori);
  const nuovo = { id: db.prossimoId++, ...valori, litri: null };
  db.conferimenti.push(nuovo);
  archivio.salva(db);
  return { vai: `/conferimenti/${nuovo.id}` };
});

rotta('GET', '/conferimenti/:id', ({ db, conferimento }) => viste.scheda(db.clienti, conferimento));

rotta('GET', '/conferimenti/:id/modifica', ({ db, conferimento }) =>
  conferimento.litri === null ? viste.modulo(db.clienti, conferimento) : { vai: `/conferimenti/${conferimento.id}` });

rotta('POST', '/conferimenti/:id/modifica', ({ db, campi, conferimento, id }) => {
  if (conferimento.litri !== null) return { vai: `/conferimenti/${id}` };
  const { valori, errori } = convalidaConferimento(db, campi, conferimento.id);
  if (errori.length) return viste.modulo(db.clienti, { ...valori, id, kg: campi.kg }, errori);
  Object.assign(conferimento, valori);
  archivio.salva(db);
  return { vai: `/conferimenti/${id}` };
});

rotta('POST', '/conferimenti/:id/olio', ({ db, campi, conferimento, id }) => {
  const { litri, errore } = convalidaOlio(conferimento, campi);
  if (errore) return viste.scheda(db.clienti, conferimento, errore);
  conferimento.litri = litri;
  archivio.salva(db);
  return { vai: `/conferimenti/${id}` };
});

async function leggiCampi(req) {
  let corpo = '';
  for await (const pezzo of req) corpo += pezzo;
  return Object.fromEntries(new URLSearchParams(corpo));
}

async function smista(req, url, sid) {
  const nonTrovata = { stato: 404, titolo: 'Pagina non trovata', corpo: '' };
  const scelta = rotte.find((r) => r.metodo === req.method && r.schema.test(url.pathname));
  if (!scelta) return nonTrovata;
  if (!scelta.pubblica && !sessioni.has(sid)) return { vai: '/accedi' };
  const campi = await leggiCampi(req);
  const db = archivio.leggi();
  const [, id] = url.pathname.match(scelta.schema);
  const conferimento = db.conferimenti.find((c) => c.id === Number(id));
  if (id && !conferimento) return nonTrovata;
  return scelta.gestore({ db, sid, id, conferimento, campi, query: Object.fromEntries(url.searchParams) });
}

http.createServer(async (req, res) => {
  try {
    const url = new URL(req.url, 'http://localhost');
    if (url.pathname === '/stile.css') {
      return res.writeHead(200, { 'content-type': 'text/css' }).end(fs.readFileSync(path.join(__dirname, 'pubblico/stile.css')));
    }
    const sid = /(?:^|; )sid=([\w-]+)/.exec(req.headers.cookie ?? '')?.[1];
    const esito = await smista(req, url, sid);
    if (esito.cookie) res.setHeader('set-cookie', esito.cookie);
    if (esito.vai) return res.writeHead(303, { location: esito.vai }).end();
    res.writeHead(esito.stato ?? 200, { 'content-type': 'text/html; charset=utf-8' }).end(pagina(esito, sessioni.get(sid)));
  } catch (errore) {
    console.error(errore);
    res.writeHead(500).end('Errore interno');
  }
}).listen(process.env.PORT ?? 3000, '127.0.0.1');
