import { toonDatum } from "./datum.js";
import { euro } from "./prijs.js";
import { VLOOT } from "./vloot.js";

const veilig = (tekst) => String(tekst).replace(/[&<>"]/g, (teken) => `&#${teken.charCodeAt(0)};`);

function omlijst(titel, inhoud) {
  return `<!doctype html>
<html lang="nl">
<head><meta charset="utf-8"><title>${titel} | Buurtbakfiets</title><link rel="stylesheet" href="/stijl.css"></head>
<body>
<header><nav><a href="/">Aanbod</a><a href="/reserveringen">Overzicht</a></nav></header>
<main><h1>${titel}</h1>${inhoud}</main>
</body>
</html>`;
}

export function aanbod() {
  const kaarten = Object.entries(VLOOT).map(([code, model]) => `
    <section>
      <h2>${model.naam}</h2>
      <p>${euro(model.dagprijs)} per dag, plaats voor ${model.zitjes} kinderen.</p>
      <a href="/reserveren?fiets=${code}">${model.naam} huren</a>
    </section>`);
  return omlijst("Huur een bakfiets", `<p>Vanaf zeven dagen krijg je 20% korting op de huur.</p>${kaarten.join("")}`);
}

export function formulier(aanvraag, fouten) {
  const opties = Object.entries(VLOOT).map(
    ([code, model]) => `<option value="${code}"${code === aanvraag.fiets ? " selected" : ""}>${model.naam}</option>`,
  );
  return omlijst("Reserveren", `
    ${fouten.map((fout) => `<p role="alert">${fout}</p>`).join("")}
    <form method="post" action="/reserveren">
      <label for="naam">Naam</label>
      <input id="naam" name="naam" value="${veilig(aanvraag.naam)}">
      <label for="telefoon">Telefoon</label>
      <input id="telefoon" name="telefoon" type="tel" value="${veilig(aanvraag.telefoon)}">
      <label for="fiets">Model</label>
      <select id="fiets" name="fiets">${opties.join("")}</select>
      <label for="van">Eerste dag</label>
      <input id="van" name="van" type="date" value="${veilig(aanvraag.van)}">
      <label for="tot">Laatste dag</label>
      <input id="tot" name="tot" type="date" value="${veilig(aanvraag.tot)}">
      <label for="zitjes">Kinderzitjes</label>
      <input id="zitjes" name="zitjes" type="number" value="${aanvraag.zitjes}">
      <label><input name="regenhuif" type="checkbox"${aanvraag.regenhuif ? " checked" : ""}> Regenhuif</label>
      <button>Reserveer</button>
    </form>`);
}

export function bevestiging(r) {
  const knop = `<form method="post" action="/reserveringen/${r.nummer}/annuleren"><button>Annuleren</button></form>`;
  return omlijst(`Reservering ${r.nummer}`, `
    <p id="status">Deze reservering is ${r.status}.</p>
    <p>${VLOOT[r.fiets].naam} voor ${veilig(r.naam)}, bereikbaar op <span id="contact">${veilig(r.telefoon)}</span>.</p>
    <table>
      <tr><th>Periode</th><td id="periode">${toonDatum(r.van)} t/m ${toonDatum(r.tot)}</td></tr>
      <tr><th>Dagen</th><td id="dagen">${r.prijs.dagen}</td></tr>
      <tr><th>Huur</th><td id="huur">${euro(r.prijs.huur)}</td></tr>
      <tr><th>Korting</th><td id="korting">${euro(r.prijs.korting)}</td></tr>
      <tr><th>Extra's</th><td id="extra">${euro(r.prijs.extra)}</td></tr>
      <tr><th>Totaal</th><td id="totaal">${euro(r.prijs.totaal)}</td></tr>
    </table>
    ${r.status === "bevestigd" ? knop : ""}`);
}

export function overzicht(reserveringen) {
  const rijen = reserveringen.map((r) => `
    <tr class="reservering">
      <td><a href="/reserveringen/${r.nummer}">${r.nummer}</a></td>
      <td>${veilig(r.naam)}</td><td>${VLOOT[r.fiets].naam}</td><td>${toonDatum(r.van)}</td><td>${r.status}</td>
    </tr>`);
  return omlijst("Alle reserveringen", `
    <table>
      <thead><tr><th>Nummer</th><th>Huurder</th><th>Fiets</th><th>Vanaf</th><th>Status</th></tr></thead>
      <tbody>${rijen.join("")}</tbody>
    </table>`);
}

export function nietGevonden() {
  return omlijst("Niet gevonden", "<p>Deze pagina bestaat niet.</p>");
}
