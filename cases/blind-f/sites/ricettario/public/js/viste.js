import { ePreferita, stato } from './archivio.js';
import { dosi, listaSpesa, ricetta } from './ricette.js';

export const GIORNI = ['Lunedì', 'Martedì', 'Mercoledì', 'Giovedì', 'Venerdì', 'Sabato', 'Domenica'];
const esc = (testo) => testo.replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);
const misura = ({ quanto, unita }) => `${Math.ceil(quanto)} ${unita}`;

export const elenco = (filtri) => `<h1>Ricette</h1>
  <div class="riga">
    <label>Cerca <input type="search" data-filtro="testo" value="${esc(filtri.testo)}"></label>
    <label><input type="checkbox" data-filtro="vegetariane" ${filtri.vegetariane ? 'checked' : ''}> Solo vegetariane</label>
    <label><input type="checkbox" data-filtro="preferite" ${filtri.preferite ? 'checked' : ''}> Solo preferite</label>
  </div>
  <div id="risultati"></div>`;

export function schede(ricette) {
  if (!ricette.length) return '<p>Nessuna ricetta trovata.</p>';
  return `<ul class="schede">${ricette.map((r) => `<li class="scheda">
    <h2><a href="#/ricetta/${r.id}">${r.nome}</a></h2>
    <p>${r.minuti} min${r.vegetariana ? ' · vegetariana' : ''}</p>
    <button data-azione="preferita" data-id="${r.id}" aria-pressed="${ePreferita(r.id)}" aria-label="Preferita: ${r.nome}">★</button>
  </li>`).join('')}</ul>`;
}

export const dettaglio = (r, porzioni) => `<h1>${r.nome}</h1>
  <div class="riga">
    <button data-azione="meno" aria-label="Meno porzioni" ${porzioni <= 1 ? 'disabled' : ''}>−</button>
    <span id="porzioni">Porzioni: ${porzioni}</span>
    <button data-azione="piu" aria-label="Più porzioni" ${porzioni >= 12 ? 'disabled' : ''}>+</button>
  </div>
  <h2>Ingredienti</h2>
  <ul>${dosi(r, porzioni).map((d) => `<li>${d.nome}: ${misura(d)}</li>`).join('')}</ul>
  <h2>Preparazione</h2>
  <p>${r.metodo}</p>
  <div class="riga">
    <label for="giorno">Giorno</label>
    <select id="giorno">${GIORNI.map((g) => `<option>${g}</option>`).join('')}</select>
    <button data-azione="pianifica">Metti in menù</button>
  </div>`;

export function settimana() {
  const righe = GIORNI.map((giorno) => {
    const cena = stato.settimana[giorno];
    if (!cena) return `<tr><th>${giorno}</th><td colspan="3">Da decidere</td></tr>`;
    return `<tr class="cena"><th>${giorno}</th><td><a href="#/ricetta/${cena.id}">${ricetta(cena.id).nome}</a></td>
      <td>per ${cena.porzioni}</td><td><button data-azione="libera" data-giorno="${giorno}">Togli</button></td></tr>`;
  });
  return `<h1>Le cene della settimana</h1><table>${righe.join('')}</table>`;
}

export function spesa() {
  const voci = listaSpesa(stato.settimana);
  if (!voci.length) return '<h1>Lista della spesa</h1><p>Metti in menù una ricetta per riempire la lista.</p>';
  return `<h1>Lista della spesa</h1><ul class="spesa">${voci.map((v) => `<li><label>
    <input type="checkbox" data-voce="${v.nome}" ${stato.presi.includes(v.nome) ? 'checked' : ''}>
    <span>${v.nome}: ${misura(v)}</span></label></li>`).join('')}</ul>`;
}
