const { h } = require('../lib/formati');

const avviso = (...errori) => errori.some(Boolean)
  ? `<div role="alert">${errori.map((e) => `<p>${h(e)}</p>`).join('')}</div>` : '';

const opzione = (valore, testo, scelto) =>
  `<option value="${valore}"${String(valore) === String(scelto) ? ' selected' : ''}>${h(testo)}</option>`;

const casella = (nome, testo, spuntata) =>
  `<label><input type="checkbox" name="${nome}" value="si"${spuntata ? ' checked' : ''}> ${testo}</label>`;

function pagina({ titolo, corpo }, utente) {
  const menu = utente
    ? `<a href="/">Registro</a> <a href="/conferimenti/nuovo">Nuovo conferimento</a> <a href="/clienti">Clienti</a>
       <form method="post" action="/esci"><button>Esci</button></form>`
    : '<a href="/accedi">Area operatori</a>';
  return `<!doctype html>
<html lang="it">
<head><meta charset="utf-8"><title>${h(titolo)} · Frantoio Esempio</title><link rel="stylesheet" href="/stile.css"></head>
<body>
  <nav><strong>Frantoio Esempio</strong> <a href="/tariffe">Tariffe</a> ${menu}</nav>
  <main><h1>${h(titolo)}</h1>${corpo}</main>
  <footer>Campagna olearia 2031</footer>
</body>
</html>`;
}

module.exports = { pagina, avviso, opzione, casella };
