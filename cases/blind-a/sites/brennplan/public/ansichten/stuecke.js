import { html, useState } from "../vendor/preact-htm.js";
import { Feld, api, euro, tag, useAktion, useDaten } from "../helfer.js";

export function Stuecke({ ichLaden }) {
  const [stuecke = [], neuLaden] = useDaten("/stuecke");
  const [entwurf, setEntwurf] = useState(null);
  const [meldung, aktion] = useAktion();

  const stornieren = (stueck) => aktion(async () => {
    await api("DELETE", `/stuecke/${stueck.id}`);
    await Promise.all([neuLaden(), ichLaden()]);
    return "Die Buchung ist storniert.";
  });
  const umbenennen = aktion(async () => {
    await api("PATCH", `/stuecke/${entwurf.id}`, { titel: entwurf.titel });
    await neuLaden();
    setEntwurf(null);
    return "Der Titel ist geändert.";
  });

  return html`
    <h1>Meine Stücke</h1>
    ${meldung}
    <table>
      <thead><tr><th>Stück</th><th>Brand</th><th>Platz</th><th>Preis</th><th></th></tr></thead>
      <tbody>${stuecke.map((s) => html`
        <tr key=${s.id}>
          <td>${s.anzahl} × ${s.titel}</td>
          <td>${tag(s.brand.datum)}</td>
          <td>${s.liter} l</td>
          <td>${euro(s.preis)}</td>
          <td><button onClick=${() => setEntwurf(s)}>Umbenennen</button> <button onClick=${stornieren(s)}>Stornieren</button></td>
        </tr>`)}
      </tbody>
    </table>
    <p>Zusammen: <b id="summe">${euro(stuecke.reduce((summe, s) => summe + s.preis, 0))}</b></p>
    ${entwurf && html`
      <form onSubmit=${umbenennen}>
        <${Feld} text="Neuer Titel" wert=${entwurf.titel} setzen=${(titel) => setEntwurf({ ...entwurf, titel })} />
        <button>Speichern</button>
      </form>`}`;
}
