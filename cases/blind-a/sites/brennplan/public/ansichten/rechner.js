import { html, useState } from "../vendor/preact-htm.js";
import { Feld, useDaten } from "../helfer.js";

const gramm = (wert) => `${wert.toFixed(1).replace(".", ",")} g`;

// Die Basis wird auf die Menge samt Reserve verteilt. Zusätze kommen in Prozent obendrauf.
function einwaage(rezept, menge, reserve) {
  const ansatz = menge * (1 + reserve / 100);
  const teile = Object.values(rezept.basis).reduce((a, b) => a + b, 0);
  return [
    ...Object.entries(rezept.basis).map(([stoff, anteil]) => [stoff, (ansatz * anteil) / teile]),
    ...Object.entries(rezept.zusaetze).map(([stoff, prozent]) => [stoff, (ansatz * prozent) / 100]),
  ];
}

export function Rechner() {
  const [rezepte] = useDaten("/rezepte");
  const [wahl, setWahl] = useState(0);
  const [menge, setMenge] = useState(1000);
  const [reserve, setReserve] = useState(0);
  if (!rezepte) return html`<p>Lädt …</p>`;

  const gueltig = menge >= 50 && menge <= 10000 && reserve >= 0 && reserve <= 50;
  const zeilen = gueltig ? einwaage(rezepte[wahl], menge, reserve) : [];
  return html`
    <h1>Glasurrechner</h1>
    <label for="rezept">Rezept</label>
    <select id="rezept" value=${wahl} onChange=${(e) => setWahl(e.target.value)}>
      ${rezepte.map((r, i) => html`<option value=${i}>${r.name}</option>`)}
    </select>
    <${Feld} text="Menge (g)" typ="number" wert=${menge} setzen=${setMenge} />
    <${Feld} text="Reserve (%)" typ="number" wert=${reserve} setzen=${setReserve} />
    ${!gueltig && html`<p role="alert">Möglich sind 50 bis 10.000 g und bis zu 50 % Reserve.</p>`}
    <table><tbody>${zeilen.map(([stoff, wert]) => html`<tr><th>${stoff}</th><td>${gramm(wert)}</td></tr>`)}</tbody></table>
    <p>Gesamt: <b id="gesamt">${gramm(zeilen.reduce((summe, [, wert]) => summe + wert, 0))}</b></p>`;
}
