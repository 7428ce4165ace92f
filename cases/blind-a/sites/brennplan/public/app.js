import { html, render, useEffect, useState } from "./vendor/preact-htm.js";
import { api, euro, useDaten } from "./helfer.js";
import { Brand, Braende } from "./ansichten/braende.js";
import { Anmeldung, Konto } from "./ansichten/konto.js";
import { Rechner } from "./ansichten/rechner.js";
import { Stuecke } from "./ansichten/stuecke.js";

function App() {
  const [adresse, setAdresse] = useState(location.hash);
  const [ich, ichLaden] = useDaten("/sitzung");
  useEffect(() => {
    addEventListener("hashchange", () => setAdresse(location.hash));
    setAdresse(location.hash);
  }, []);
  if (ich === undefined) return html`<p>Lädt …</p>`;

  const [, seite, nummer] = adresse.split("/");
  const abmelden = () => api("DELETE", "/sitzung").then(ichLaden);
  function inhalt() {
    if (seite === "rechner") return html`<${Rechner} />`;
    if (!seite) return html`<${Braende} />`;
    if (!ich) return html`<${Anmeldung} ichLaden=${ichLaden} />`;
    if (seite === "brand") return html`<${Brand} key=${nummer} id=${Number(nummer)} ichLaden=${ichLaden} />`;
    if (seite === "stuecke") return html`<${Stuecke} ichLaden=${ichLaden} />`;
    return html`<${Konto} ich=${ich} ichLaden=${ichLaden} />`;
  }

  return html`
    <nav>
      <a href="#/">Brände</a>
      <a href="#/stuecke">Meine Stücke</a>
      <a href="#/rechner">Glasurrechner</a>
      <a href="#/konto">Konto</a>
      ${ich && html`<span>${ich.name}: <b id="guthaben">${euro(ich.guthaben)}</b></span> <button onClick=${abmelden}>Abmelden</button>`}
    </nav>
    <main>${inhalt()}</main>`;
}

render(html`<${App} />`, document.getElementById("app"));
