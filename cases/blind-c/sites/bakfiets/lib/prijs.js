import { aantalDagen } from "./datum.js";
import { VLOOT } from "./vloot.js";

const ZITJE_PER_DAG = 150;
const REGENHUIF = 500;
const WEEKKORTING = 0.2;

export function berekenPrijs(aanvraag) {
  const dagen = aantalDagen(aanvraag.van, aanvraag.tot);
  const huur = VLOOT[aanvraag.fiets].dagprijs * dagen;
  const korting = dagen >= 7 ? Math.round(huur * WEEKKORTING) : 0;
  const extra = aanvraag.zitjes * ZITJE_PER_DAG * dagen + (aanvraag.regenhuif ? REGENHUIF : 0);
  return { dagen, huur, korting, extra, totaal: huur - korting + extra };
}

export function euro(centen) {
  return `€ ${(centen / 100).toFixed(2).replace(".", ",")}`;
}
