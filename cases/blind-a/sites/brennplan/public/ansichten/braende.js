import { html, useMemo, useState } from "../vendor/preact-htm.js";
import { Feld, api, euro, tag, useAktion, useDaten } from "../helfer.js";
import { ARTEN, berechne, pruefeMasse } from "../regeln.js";

export function Braende() {
  const [braende = []] = useDaten("/braende");
  const [nurOffene, setNurOffene] = useState(false);
  return html`
    <h1>Brände</h1>
    <label><input type="checkbox" checked=${nurOffene} onChange=${(e) => setNurOffene(e.target.checked)} /> Nur offene</label>
    <table>
      <thead><tr><th>Tag</th><th>Art</th><th>Platz</th><th>Je Liter</th><th></th></tr></thead>
      <tbody>${braende.filter((b) => b.offen || !nurOffene).map((b) => html`
        <tr key=${b.id}>
          <td>${tag(b.datum)}</td>
          <td>${ARTEN[b.art].name}</td>
          <td>${b.frei} von ${b.kapazitaet} l frei</td>
          <td>${euro(ARTEN[b.art].jeLiter)}</td>
          <td>${b.offen ? html`<a href="#/brand/${b.id}">Platz buchen</a>` : "eingeräumt"}</td>
        </tr>`)}
      </tbody>
    </table>`;
}

const LEER = { titel: "", breite: "", tiefe: "", hoehe: "", anzahl: "1", glasur: false };

export function Brand({ id, ichLaden }) {
  const [braende, neuLaden] = useDaten("/braende");
  const [form, setForm] = useState(LEER);
  const [meldung, aktion] = useAktion();
  const brand = braende?.find((b) => b.id === id);
  const vorschau = useMemo(() => (brand && !pruefeMasse(form) ? berechne(form, brand.art) : null), [form, brand]);
  if (!brand) return html`<p>${braende ? "Diesen Brand gibt es nicht." : "Lädt …"}</p>`;

  const setze = (name) => (wert) => setForm((alt) => ({ ...alt, [name]: wert }));
  const buchen = aktion(async () => {
    await api("POST", "/stuecke", { ...form, brandId: id });
    await Promise.all([neuLaden(), ichLaden()]);
    setForm(LEER);
    return "Dein Platz ist gebucht.";
  });

  return html`
    <h1>${ARTEN[brand.art].name} am ${tag(brand.datum)}</h1>
    <p>Noch frei: <b id="frei">${brand.frei} l</b></p>
    ${meldung}
    <form onSubmit=${buchen} noValidate>
      <${Feld} text="Titel" wert=${form.titel} setzen=${setze("titel")} />
      <${Feld} text="Breite (cm)" typ="number" wert=${form.breite} setzen=${setze("breite")} />
      <${Feld} text="Tiefe (cm)" typ="number" wert=${form.tiefe} setzen=${setze("tiefe")} />
      <${Feld} text="Höhe (cm)" typ="number" wert=${form.hoehe} setzen=${setze("hoehe")} />
      <${Feld} text="Anzahl" typ="number" wert=${form.anzahl} setzen=${setze("anzahl")} />
      <label><input type="checkbox" checked=${form.glasur} onChange=${(e) => setze("glasur")(e.target.checked)} /> Werkstattglasur</label>
      <p id="vorschau">${vorschau ? `${vorschau.liter} l für ${euro(vorschau.preis)}` : "Bitte Maße eingeben."}</p>
      <button>Buchen</button>
    </form>`;
}
