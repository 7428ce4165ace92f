const { SERVICES, itemsOf, total } = require('./store');

const SPECIES = ['pes', 'kočka', 'králík'];
const PER_PAGE = 8;
const esc = (text) => String(text ?? '').replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);
const money = (amount) => `${amount.toLocaleString('cs')} Kč`;
const day = (iso) => iso.split('-').reverse().map(Number).join('. ');
const alert = (error) => (error ? `<p role="alert">${esc(error)}</p>` : '');
const options = (chosen) => SPECIES.map((s) => `<option${s === chosen ? ' selected' : ''}>${s}</option>`).join('');

function layout(title, body, user) {
  const nav = `<nav><a href="/pacienti">Pacienti</a> <a href="/pokladna">Pokladna</a> <a href="/cenik">Ceník</a></nav>
    <form method="post" action="/odhlaseni"><button>Odhlásit (${esc(user)})</button></form>`;
  return `<!doctype html><html lang="cs"><head><meta charset="utf-8"><title>${esc(title)} – Veterina</title>
    <meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
    <link rel="stylesheet" href="/style.css"></head><body><header><b>Veterina U Rybníka</b>${user ? nav : ''}</header>
    <main><h1>${esc(title)}</h1>${body}</main></body></html>`;
}

const login = (error) => `${alert(error)}<form method="post">
  <label>Účet <input name="user" required></label><label>Heslo <input name="password" type="password" required></label>
  <button>Přihlásit</button></form>`;

function list(found, query, species, page) {
  const pages = Math.max(1, Math.ceil(found.length / PER_PAGE));
  const link = (n, text) => `<a href="?${esc(new URLSearchParams({ q: query, druh: species, strana: n }))}">${text}</a>`;
  const rows = found.slice((page - 1) * PER_PAGE, page * PER_PAGE).map((p) => `<tr>
    <td><a href="/pacienti/${p.id}">${esc(p.name)}</a></td><td>${esc(p.species)}</td><td>${esc(p.phone)}</td></tr>`);
  return `<p><a href="/pacienti/novy">Nový pacient</a></p>
    <form class="inline"><label>Jméno <input name="q" value="${esc(query)}"></label>
    <label>Druh <select name="druh"><option value="">vše</option>${options(species)}</select></label><button>Hledat</button></form>
    <table><thead><tr><th>Jméno</th><th>Druh</th><th>Telefon majitele</th></tr></thead><tbody>${rows.join('')}</tbody></table>
    <p>${page > 1 ? link(page - 1, 'Předchozí') : ''} Strana ${page} z ${pages} ${page < pages ? link(page + 1, 'Další') : ''}</p>`;
}

const patientForm = (p, error) => `${alert(error)}<form method="post">
  <label>Jméno <input name="name" value="${esc(p.name)}" required></label>
  <label>Druh <select name="species">${options(p.species)}</select></label>
  <label>Hmotnost (kg) <input name="weight" type="number" step="0.1" value="${esc(p.weight)}" required></label>
  <label>Telefon majitele <input name="phone" value="${esc(p.phone)}" required></label>
  <label>Alergie <input name="allergy" value="${esc(p.allergy)}"></label>
  <button>Uložit</button></form>`;

function card(p, visits, isVet) {
  const rows = visits.map((v) => `<tr><td>${day(v.date)}</td><td>${esc(v.note)}</td><td>${money(total(v))}</td>
    <td><a href="/ucty/${v.id}">Účet</a></td></tr>`);
  return `${p.allergy ? `<p class="warning">Alergie: ${esc(p.allergy)}</p>` : ''}
    <p>${esc(p.species)}, ${p.weight.toLocaleString('cs')} kg, tel. ${esc(p.phone)}</p>
    <p><a href="/pacienti/${p.id}/upravit">Upravit kartu</a>
    ${isVet ? `<a href="/pacienti/${p.id}/navsteva">Zapsat návštěvu</a>` : ''}</p>
    <h2>Návštěvy</h2>${rows.length ? `<table><tbody>${rows.join('')}</tbody></table>` : '<p>Zatím žádná návštěva.</p>'}`;
}

const visitForm = (error) => `${alert(error)}<form method="post">
  <label>Datum <input name="date" type="date" required></label><label>Nález <textarea name="note" required></textarea></label>
  <fieldset><legend>Úkony</legend>
  ${SERVICES.map((s) => `<label><input type="checkbox" name="service" value="${s.id}"> ${s.name}</label>`).join('')}
  </fieldset><button>Zapsat</button></form>`;

const priceRows = (items) => items.map((s) => `<tr><td>${s.name}</td><td>${money(s.price)}</td></tr>`).join('');
const prices = () => `<table><tbody>${priceRows(SERVICES)}</tbody></table>`;

const bill = (v, p) => `<p>Pacient: <a href="/pacienti/${p.id}">${esc(p.name)}</a>, ${day(v.date)}</p>
  <table><tbody>${priceRows(itemsOf(v))}</tbody></table><p><b>Celkem ${money(total(v))}</b></p>
  ${v.paid ? '<p role="status">Zaplaceno</p>' : '<form method="post"><button>Přijmout platbu</button></form>'}`;

function till(open, patients) {
  const rows = open.map((v) => `<tr><td><a href="/ucty/${v.id}">Účet č. ${v.id}</a></td>
    <td>${esc(patients.find((p) => p.id === v.patient).name)}</td><td>${money(total(v))}</td></tr>`);
  return `<table><tbody>${rows.join('')}</tbody></table><p>K úhradě ${money(open.reduce((sum, v) => sum + total(v), 0))}</p>`;
}

module.exports = { layout, login, list, patientForm, card, visitForm, prices, bill, till };
