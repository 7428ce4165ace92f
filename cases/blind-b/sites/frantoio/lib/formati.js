// Accetta sia la virgola sia il punto; NaN per tutto il resto.
function leggiNumero(testo) {
  const pulito = String(testo ?? '').trim().replace(',', '.');
  return /^\d+(\.\d+)?$/.test(pulito) ? Number(pulito) : NaN;
}

const decimale = (n, cifre = 1) => n.toFixed(cifre).replace('.', ',');
const euro = (centesimi) => `${decimale(centesimi / 100, 2)} €`;
const giorno = (iso) => iso.split('-').reverse().join('/');
const h = (testo) => String(testo ?? '').replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);

module.exports = { leggiNumero, decimale, euro, giorno, h };
