const { h, euro, decimale } = require('../lib/formati');
const { FASCE, MINIMO, costo } = require('../lib/calcoli');
const { avviso, casella } = require('./struttura');

exports.accesso = (errore) => ({
  titolo: 'Accesso',
  corpo: `${avviso(errore)}
    <form method="post" action="/accedi">
      <label>Utente <input name="utente"></label>
      <label>Password <input name="parola" type="password"></label>
      <button>Accedi</button>
    </form>`,
});

exports.tariffe = (query, esito = {}) => ({
  titolo: 'Tariffe',
  corpo: `
    <ul id="fasce">${FASCE.map((f) => `<li>Da ${f.da} kg: ${euro(f.prezzo)} al kg</li>`).join('')}</ul>
    <p>Minimo ${euro(MINIMO)} a partita. I soci hanno il 10% di sconto sulla molitura.</p>
    <h2>Preventivo</h2>${avviso(esito.errore)}
    <form action="/tariffe">
      <label>Peso (kg) <input name="kg" value="${h(query.kg)}"></label>
      ${casella('filtrazione', 'Filtrazione', query.filtrazione)}
      ${casella('socio', 'Sono socio', query.socio)}
      <button>Calcola</button>
    </form>
    ${esito.totale ? `<p>Spesa prevista: <b id="preventivo">${euro(esito.totale)}</b></p>` : ''}`,
});

exports.clienti = (db) => {
  const righe = db.clienti.map((cliente) => {
    const suoi = db.conferimenti.filter((c) => c.clienteId === cliente.id);
    const moliti = suoi.filter((c) => c.litri !== null);
    const litri = moliti.reduce((somma, c) => somma + c.litri, 0);
    const dovuto = moliti.reduce((somma, c) => somma + costo(c, cliente.socio).totale, 0);
    return `<tr><td><a href="/?cliente=${cliente.id}">${h(cliente.nome)}</a></td><td>${suoi.length}</td>
      <td>${decimale(litri)} l</td><td>${euro(dovuto)}</td></tr>`;
  });
  return {
    titolo: 'Clienti',
    corpo: `<table><thead><tr><th>Nome</th><th>Partite</th><th>Olio</th><th>Dovuto</th></tr></thead>
      <tbody>${righe.join('')}</tbody></table>`,
  };
};
