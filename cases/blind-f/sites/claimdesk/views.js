const store = require('./store');
const { money, canDecide } = require('./rules');

const PAGE_SIZE = 5;
const STATUS = { draft: 'Draft', submitted: 'Submitted', approved: 'Approved', rejected: 'Rejected' };
const esc = (text) => String(text ?? '').replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
const badge = (claim) => `<span class="badge ${claim.status}">${STATUS[claim.status]}</span>`;
const alert = (errors) => (errors.length ? `<div role="alert">${errors.map((e) => `<p>${esc(e)}</p>`).join('')}</div>` : '');

function layout(user, title, body) {
  const nav = user ? `<nav><a href="/claims">My claims</a> <a href="/claims/new">New claim</a>
    ${user.role === 'manager' ? '<a href="/approvals">Approvals</a>' : ''}</nav>
    <form method="post" action="/logout"><span>${esc(user.name)}</span> <button>Sign out</button></form>` : '';
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${esc(title)} · Claimdesk</title><link rel="stylesheet" href="/style.css"></head>
    <body><header><strong>Claimdesk</strong>${nav}</header>
    <main><h1>${esc(title)}</h1>${body}</main>
    <footer>Approved claims are paid with the next salary.</footer>
    <script src="/app.js"></script></body></html>`;
}

const login = (errors = []) => `${alert(errors)}<form method="post" action="/login" class="stack">
  <label for="email">Email</label><input id="email" name="email" type="email" required>
  <label for="password">Password</label><input id="password" name="password" type="password" required>
  <button>Sign in</button></form>`;

function list(claims, status, wanted) {
  const pages = Math.max(1, Math.ceil(claims.length / PAGE_SIZE));
  const page = Math.min(Math.max(1, wanted), pages);
  const href = (n) => `/claims?${esc(new URLSearchParams({ status, page: n }))}`;
  const rows = claims.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((c) => `<tr><td>${c.date}</td>
    <td><a href="/claims/${c.id}">${esc(c.title)}</a></td><td>${store.category(c.categoryId).name}</td>
    <td class="num">${money(c.amount)}</td><td>${badge(c)}</td></tr>`);
  const total = claims.reduce((sum, c) => sum + c.amount, 0);
  return `<form class="filters"><label for="status">Status</label><select id="status" name="status"><option value="">All</option>
    ${Object.entries(STATUS).map(([key, name]) => `<option value="${key}"${key === status ? ' selected' : ''}>${name}</option>`).join('')}
    </select><button>Filter</button></form>
    <p class="summary">${claims.length} claims, ${money(total)} in all</p>
    <table><thead><tr><th>Date</th><th>Claim</th><th>Category</th><th class="num">Amount</th><th>Status</th></tr></thead>
    <tbody>${rows.join('')}</tbody></table>
    <p class="pager">${page > 1 ? `<a href="${href(page - 1)}">Previous</a>` : ''} <span>Page ${page} of ${pages}</span>
    ${page < pages ? `<a href="${href(page + 1)}">Next</a>` : ''}</p>`;
}

function form(claim = {}, errors = []) {
  return `${alert(errors)}<form method="post" class="stack">
    <label for="title">Purpose</label><input id="title" name="title" maxlength="80" value="${esc(claim.title)}">
    <label for="date">Date</label><input id="date" name="date" type="date" value="${esc(claim.date)}">
    <label for="category">Category</label><select id="category" name="category">
    ${store.categories.map((c) => `<option value="${c.id}"${c.id === claim.categoryId ? ' selected' : ''}>${c.name}</option>`).join('')}
    </select>
    <label for="amount">Amount (£)</label><input id="amount" name="amount" inputmode="decimal" value="${claim.amount ? (claim.amount / 100).toFixed(2) : ''}">
    <button>Save draft</button></form>`;
}

function detail(user, claim) {
  let actions = '';
  if (claim.status === 'draft' && claim.userId === user.id) {
    actions = `<a href="/claims/${claim.id}/edit">Edit</a>
      <form method="post" action="/claims/${claim.id}/submit"><button>Send for approval</button></form>`;
  } else if (claim.status === 'submitted' && canDecide(user, claim)) {
    actions = `<form method="post" action="/claims/${claim.id}/decide">
      <button name="decision" value="approved">Approve</button>
      <button name="decision" value="rejected" data-confirm="Reject this claim?">Reject</button></form>`;
  }
  return `<dl><dt>Claimant</dt><dd>${esc(store.user(claim.userId).name)}</dd>
    <dt>Date</dt><dd>${claim.date}</dd>
    <dt>Category</dt><dd class="category">${store.category(claim.categoryId).name}</dd>
    <dt>Amount</dt><dd class="amount">${money(claim.amount)}</dd>
    <dt>Status</dt><dd>${badge(claim)}</dd></dl><div class="actions">${actions}</div>`;
}

function approvals(claims) {
  if (!claims.length) return '<p>Nothing is waiting for you.</p>';
  return `<table><thead><tr><th>Claimant</th><th>Claim</th><th class="num">Amount</th></tr></thead><tbody>
    ${claims.map((c) => `<tr><td>${esc(store.user(c.userId).name)}</td><td><a href="/claims/${c.id}">${esc(c.title)}</a></td>
    <td class="num">${money(c.amount)}</td></tr>`).join('')}</tbody></table>`;
}

module.exports = { layout, login, list, form, detail, approvals };
