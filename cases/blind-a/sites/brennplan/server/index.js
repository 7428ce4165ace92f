import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Ablehnung, routen } from "./api.js";
import { laden, speichern } from "./speicher.js";

const PUBLIC = fileURLToPath(new URL("../public", import.meta.url));
const TYPEN = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

async function api(anfrage, antwort, pfad) {
  const teile = [];
  for await (const teil of anfrage) teile.push(teil);
  const eingabe = JSON.parse(Buffer.concat(teile).toString() || "{}");
  const [, , bereich, nummer] = pfad.split("/");
  const route = routen[`${anfrage.method} /${bereich}${nummer ? "/:id" : ""}`];
  if (!route) throw new Ablehnung(404, "Unbekannte Adresse.");

  const daten = laden();
  const sitzung = /sitzung=([\w-]+)/.exec(anfrage.headers.cookie ?? "")?.[1];
  const mitglied = daten.mitglieder.find((m) => m.id === daten.sitzungen[sitzung]);
  const ergebnis = route({ daten, eingabe, mitglied, sitzung, antwort, id: Number(nummer) });
  if (anfrage.method !== "GET") speichern(daten);
  return ergebnis ?? null;
}

http.createServer(async (anfrage, antwort) => {
  const pfad = new URL(anfrage.url, "http://localhost").pathname;
  const senden = (status, typ, inhalt) => antwort.writeHead(status, { "content-type": `${typ}; charset=utf-8` }).end(inhalt);
  if (pfad.startsWith("/api/")) {
    try {
      return senden(200, "application/json", JSON.stringify(await api(anfrage, antwort, pfad)));
    } catch (fehler) {
      return senden(fehler.status ?? 500, "application/json", JSON.stringify({ fehler: fehler.status ? fehler.message : "Serverfehler." }));
    }
  }
  const datei = path.join(PUBLIC, pfad === "/" ? "index.html" : pfad);
  const typ = TYPEN[path.extname(datei)];
  if (!typ || !fs.existsSync(datei)) return senden(404, "text/plain", "Nicht gefunden");
  senden(200, typ, fs.readFileSync(datei));
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
