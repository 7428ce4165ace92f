const { h, euro, decimale, giorno } = require('../lib/formati');
const { costo, resa } = require('../lib/calcoli');
const { avviso, opzione, casella } = require('./struttura');

const clienteDi = (clienti, c) => clienti.find((cliente) => cliente.id === c.clienteId);

function paginazione(filtri, numero, pagine) {
  const indirizzo = (n) => h(`/?${new URLSearchParams({ ...filtri, pagina: n })}`);
  return `<p class="pagine">
    ${numero > 1 ? `<a href="${indirizzo(numero - 1)}">Precedente</a>` : ''}
    <span>Pagina ${numero} di ${pagine}</span>
    ${numero < pagine ? `<a href="${indirizzo(numero + 1)}">Successiva</a>` : ''}</p>`;
}

exports.elenco = ({ clienti, righe, filtri, numero, pagine, kgTotali }) => ({
  titolo: 'Registro dei conferimenti',
  corpo: `
    <form action="/" class="filtri">
      <label for="cliente">Cliente</label>
      <select id="cliente" name="cliente">${opzione('', 'Tutti')}${clienti.map((c) => opzione(c.id, c.nome, filtri.cliente)).join('')}</select>
      <label for="stato">Stato</label>
      <select id="stato" name="stato">${opzione('', 'Tutti')}${opzione('attesa', 'In attesa', filtri.stato)}${opzione('molito', 'Molito', filtri.stato)}</select>
      <button>Filtra</button>
    </form>
    <table>
      <thead><tr><th>Partita</th><th>Data</th><th>Azienda</th><th>Olive</th><th>Olio</th></tr></thead>
      <tbody>${righe.map((c) => `
        <tr><td><a href="/conferimenti/${c.id}">N. ${c.id}</a></td><td>${giorno(c.data)}</td>
          <td>${h(clienteDi(clienti, c).nome)}</td><td>${c.kg} kg</td>
          <td>${c.litri === null ? 'in attesa' : `${decimale(c.litri)} l`}</td></tr>`).join('')}
      </tbody>
    </table>
    <p>Olive in totale: <b id="kg-totali">${kgTotali} kg</b></p>
    ${paginazione(filtri, numero, pagine)}`,
});

exports.modulo = (clienti, c, errori = []) => ({
  titolo: c.id ? `Modifica partita ${c.id}` : 'Nuovo conferimento',
  corpo: `${avviso(...errori)}
    <form method="post">
      <label for="clienteId">Cliente</label>
      <select id="clienteId" name="clienteId">${opzione('', 'Scegli…')}${clienti.map((x) => opzione(x.id, x.nome, c.clienteId)).join('')}</select>
      <label>Data <input type="date" name="data" value="${h(c.data)}"></label>
      <label>Peso (kg) <input name="kg" inputmode="numeric" value="${h(c.kg)}"></label>
      ${casella('filtrazione', 'Filtrazione', c.filtrazione)}
      <button>Salva</button>
    </form>`,
});

exports.scheda = (clienti, c, errore) => {
  const cliente = clienteDi(clienti, c);
  const conto = costo(c, cliente.socio);
  const olio = c.litri === null
    ? `<form method="post" action="/conferimenti/${c.id}/olio">
         <label>Litri ottenuti <input name="litri" inputmode="decimal"></label>
         <button>Registra olio</button>
       </form>
       <p><a href="/conferimenti/${c.id}/modifica">Modifica</a></p>`
    : `<p>Olio: <b id="litri">${decimale(c.litri)} l</b>, resa <b id="resa">${decimale(resa(c))}%</b></p>`;
  return {
    titolo: `Partita ${c.id}`,
    corpo: `${avviso(errore)}
      <dl>
        <dt>Azienda</dt><dd id="azienda">${h(cliente.nome)}</dd>
        <dt>Giorno</dt><dd id="giorno">${giorno(c.data)}</dd>
        <dt>Olive</dt><dd id="olive">${c.kg} kg</dd>
        <dt>Molitura</dt><dd id="molitura">${euro(conto.molitura)}</dd>
        <dt>Filtro</dt><dd id="filtro">${euro(conto.filtro)}</dd>
        <dt>Sconto soci</dt><dd id="sconto">${euro(conto.sconto)}</dd>
        <dt>Totale</dt><dd id="totale">${euro(conto.totale)}</dd>
      </dl>${olio}`,
  };
};
