import fs from "node:fs";

const ORDNER = new URL("../var/", import.meta.url);
const DATEI = new URL("daten.json", ORDNER);
const BEISPIEL = new URL("beispieldaten.json", import.meta.url);

export const laden = () => JSON.parse(fs.readFileSync(fs.existsSync(DATEI) ? DATEI : BEISPIEL, "utf8"));

export function speichern(daten) {
  fs.mkdirSync(ORDNER, { recursive: true });
  fs.writeFileSync(DATEI, JSON.stringify(daten));
}
