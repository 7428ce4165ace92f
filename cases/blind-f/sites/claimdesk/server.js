const crypto = require('crypto');
const fs = require('fs');
const http = require('http');
const path = require('path');
const rules = require('./rules');
const store = require('./store');
const views = require('./views');

const sessions = new Map();
const ASSETS = { '/style.css': 'text/css', '/app.js': 'text/javascript' };

async function readForm(req) {
  const chunks = [];
  for await (const chunk of req) chunks.push(chunk);
  return Object.fromEntries(new URLSearchParams(Buffer.concat(chunks).toString()));
}

async function handle(req, res) {
  const { pathname, searchParams } = new URL(req.url, 'http://localhost');
  if (ASSETS[pathname]) {
    return res.writeHead(200, { 'content-type': ASSETS[pathname] }).end(fs.readFileSync(path.join(__dirname, 'public', pathname)));
  }
  if (pathname === '/favicon.ico') return res.writeHead(204).end();
  const token = /claimdesk=(\w+)/.exec(req.headers.cookie || '')?.[1];
  const user = sessions.get(token);
  const post = req.method === 'POST';
  const form = post ? await readForm(req) : {};
  const page = (title, body, status = 200) => res.writeHead(status, { 'content-type': 'text/html; charset=utf-8' }).end(views.layout(user, title, body));
  const redirect = (location) => res.writeHead(303, { location }).end();
  const refuse = () => page('Not allowed', '<p>You do not have access to this page.</p>', 403);

  if (pathname === '/login') {
    if (!post) return page('Sign in', views.login());
    const found = store.users.find((u) => u.email === form.email?.toLowerCase() && u.password === form.password);
    if (!found) return page('Sign in', views.login(['Wrong email or password.']), 401);
    const fresh = crypto.randomBytes(16).toString('hex');
    sessions.set(fresh, found);
    res.setHeader('set-cookie', `claimdesk=${fresh}; Path=/; HttpOnly; SameSite=Lax`);
    return redirect('/claims');
  }
  if (!user) return redirect('/login');
  if (pathname === '/') return redirect('/claims');
  if (pathname === '/logout' && post) {
    sessions.delete(token);
    return redirect('/login');
  }
  if (pathname === '/claims') {
    const status = searchParams.get('status') || '';
    return page('My claims', views.list(store.claimsOf(user.id, status), status, parseInt(searchParams.get('page'), 10) || 1));
  }
  if (pathname === '/approvals') {
    return user.role === 'manager' ? page('Approvals', views.approvals(store.waitingFor(user))) : refuse();
  }
  if (pathname === '/claims/new') {
    if (!post) return page('New claim', views.form());
    const { values, errors } = rules.readClaim(form);
    if (errors.length) return page('New claim', views.form(values, errors), 422);
    return redirect(`/claims/${store.add(user.id, values).id}`);
  }

  const [, id, action] = /^\/claims\/(\d+)(?:\/(edit|submit|decide))?$/.exec(pathname) || [];
  const claim = store.claim(Number(id));
  if (!claim) return page('Not found', '<p>There is no such page.</p>', 404);
  if (!rules.canView(user, claim)) return refuse();
  if (!action) return page(claim.title, views.detail(user, claim));
  if (action === 'decide') {
    if (!post || !rules.canDecide(user, claim)) return refuse();
    if (claim.status === 'submitted' && ['approved', 'rejected'].includes(form.decision)) claim.status = form.decision;
    return redirect(`/claims/${claim.id}`);
  }
  if (claim.userId !== user.id || claim.status !== 'draft') return refuse();
  if (action === 'edit') {
    if (!post) return page('Edit claim', views.form(claim));
    const { values, errors } = rules.readClaim(form);
    if (errors.length) return page('Edit claim', views.form(values, errors), 422);
    Object.assign(claim, values);
  } else if (post) {
    claim.status = 'submitted';
  }
  return redirect(`/claims/${claim.id}`);
}

http.createServer((req, res) => handle(req, res).catch((error) => {
  console.error(error);
  res.writeHead(500, { 'content-type': 'text/plain' }).end('Something went wrong.');
})).listen(process.env.PORT || 3000, '127.0.0.1');
