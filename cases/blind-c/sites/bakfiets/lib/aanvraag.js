import { aantalDagen, isDatum } from "./datum.js";
import { aantalBezet } from "./opslag.js";
import { VLOOT } from "./vloot.js";

const MAX_DAGEN = 14;

export function leesAanvraag(velden) {
  const tekst = (naam) => (velden.get(naam) ?? "").trim();
  return {
    naam: tekst("naam"),
    telefoon: tekst("telefoon"),
    fiets: tekst("fiets"),
    van: tekst("van"),
    tot: tekst("tot"),
    zitjes: Number(tekst("zitjes")),
    regenhuif: velden.has("regenhuif"),
  };
}

function isTelefoon(nummer) {
  return /^(0|\+31)\d{9}$/.test(nummer.replace(/[\s-]/g, ""));
}

export function controleer(aanvraag) {
  const fouten = [];
  const model = VLOOT[aanvraag.fiets];
  if (!aanvraag.naam) fouten.push("Vul je naam in.");
  if (!isTelefoon(aanvraag.telefoon)) fouten.push("Vul een Nederlands telefoonnummer in.");
  if (!model) return [...fouten, "Kies een fiets."];
  if (!Number.isInteger(aanvraag.zitjes) || aanvraag.zitjes < 0 || aanvraag.zitjes > model.zitjes) {
    fouten.push(`In deze fiets passen hooguit ${model.zitjes} kinderzitjes.`);
  }
  if (!isDatum(aanvraag.van) || !isDatum(aanvraag.tot)) return [...fouten, "Vul beide data in."];

  const dagen = aantalDagen(aanvraag.van, aanvraag.tot);
  if (dagen < 1) fouten.push("De laatste dag ligt voor de eerste.");
  else if (dagen > MAX_DAGEN) fouten.push(`Je kunt hooguit ${MAX_DAGEN} dagen huren.`);
  else if (aantalBezet(aanvraag.fiets, aanvraag.van, aanvraag.tot) >= model.aantal) {
    fouten.push("Deze fiets is in die periode al verhuurd.");
  }
  return fouten;
}
