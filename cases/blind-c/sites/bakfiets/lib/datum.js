const DAG = 24 * 60 * 60 * 1000;

export function isDatum(tekst) {
  return /^\d{4}-\d{2}-\d{2}$/.test(tekst) && !Number.isNaN(Date.parse(tekst));
}

export function aantalDagen(van, tot) {
  return Math.round((Date.parse(tot) - Date.parse(van)) / DAG) + 1;
}

export function toonDatum(datum) {
  return datum.split("-").reverse().join("-");
}
