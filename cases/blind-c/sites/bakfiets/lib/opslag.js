import { existsSync, readFileSync, writeFileSync } from "node:fs";

const BESTAND = "reserveringen.json";

export function alle() {
  return existsSync(BESTAND) ? JSON.parse(readFileSync(BESTAND, "utf8")) : [];
}

function schrijf(lijst) {
  writeFileSync(BESTAND, JSON.stringify(lijst));
}

export function zoek(nummer) {
  return alle().find((r) => r.nummer === nummer);
}

export function bewaar(gegevens) {
  const lijst = alle();
  const reservering = { ...gegevens, nummer: 1001 + lijst.length, status: "bevestigd" };
  schrijf([...lijst, reservering]);
  return reservering;
}

export function annuleer(nummer) {
  schrijf(alle().map((r) => (r.nummer === nummer ? { ...r, status: "geannuleerd" } : r)));
}

export function aantalBezet(fiets, van, tot) {
  return alle().filter((r) => r.fiets === fiets && r.status === "bevestigd" && r.van <= tot && r.tot >= van).length;
}
