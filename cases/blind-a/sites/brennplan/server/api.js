import { createHash, randomUUID } from "node:crypto";
import { berechne, pruefeMasse } from "../public/regeln.js";

export class Ablehnung extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

const profil = (m) => m && { name: m.name, guthaben: m.guthaben };
const brandZu = (daten, id) => daten.braende.find((b) => b.id === id);
const frei = (daten, brand) => daten.stuecke.filter((s) => s.brandId === brand.id).reduce((rest, s) => rest - s.liter, brand.kapazitaet);

const nurMitglieder = (route) => (kontext) => {
  if (!kontext.mitglied) throw new Ablehnung(401, "Bitte zuerst anmelden.");
  return route(kontext);
};

function titelAus(eingabe) {
  const titel = String(eingabe.titel ?? "").trim();
  if (!titel || titel.length > 30) throw new Ablehnung(422, "Der Titel braucht 1 bis 30 Zeichen.");
  return titel;
}

function eigenesStueck(daten, mitglied, id) {
  const stueck = daten.stuecke.find((s) => s.id === id && s.mitgliedId === mitglied.id);
  if (!stueck) throw new Ablehnung(404, "Dieses Stück gibt es nicht.");
  return stueck;
}

export const routen = {
  "GET /sitzung": ({ mitglied }) => profil(mitglied),

  "POST /sitzung": ({ daten, eingabe, antwort }) => {
    const hash = createHash("sha256").update(`${eingabe.kennung}:${eingabe.passwort}`).digest("hex");
    const mitglied = daten.mitglieder.find((m) => m.kennung === eingabe.kennung && m.hash === hash);
    if (!mitglied) throw new Ablehnung(401, "Kennung oder Passwort stimmt nicht.");
    const sitzung = randomUUID();
    daten.sitzungen[sitzung] = mitglied.id;
    antwort.setHeader("set-cookie", `sitzung=${sitzung}; Path=/; HttpOnly; SameSite=Lax`);
  },

  "DELETE /sitzung": ({ daten, sitzung }) => {
    delete daten.sitzungen[sitzung];
  },

  "GET /rezepte": ({ daten }) => daten.rezepte,

  "GET /braende": ({ daten }) =>
    daten.braende.map((b) => ({ ...b, frei: frei(daten, b) })).sort((a, b) => a.datum.localeCompare(b.datum)),

  "GET /stuecke": nurMitglieder(({ daten, mitglied }) =>
    daten.stuecke.filter((s) => s.mitgliedId === mitglied.id).map((s) => ({ ...s, brand: brandZu(daten, s.brandId) }))),

  "POST /stuecke": nurMitglieder(({ daten, mitglied, eingabe }) => {
    const brand = brandZu(daten, eingabe.brandId);
    if (!brand?.offen) throw new Ablehnung(409, "Dieser Brand nimmt nichts mehr an.");
    const titel = titelAus(eingabe);
    const mangel = pruefeMasse(eingabe);
    if (mangel) throw new Ablehnung(422, mangel);
    const { liter, preis } = berechne(eingabe, brand.art);
    if (liter > frei(daten, brand)) throw new Ablehnung(409, "So viel Platz ist im Ofen nicht mehr.");
    if (preis > mitglied.guthaben) throw new Ablehnung(409, "Dein Guthaben reicht nicht.");
    mitglied.guthaben -= preis;
    daten.stuecke.push({ id: daten.naechsteId++, brandId: brand.id, mitgliedId: mitglied.id, titel, anzahl: Number(eingabe.anzahl), liter, preis });
  }),

  "PATCH /stuecke/:id": nurMitglieder(({ daten, mitglied, eingabe, id }) => {
    eigenesStueck(daten, mitglied, id).titel = titelAus(eingabe);
  }),

  "DELETE /stuecke/:id": nurMitglieder(({ daten, mitglied, id }) => {
    const stueck = eigenesStueck(daten, mitglied, id);
    if (!brandZu(daten, stueck.brandId).offen) throw new Ablehnung(409, "Der Ofen ist schon eingeräumt.");
    mitglied.guthaben += stueck.preis;
    daten.stuecke = daten.stuecke.filter((s) => s !== stueck);
  }),

  "POST /gutscheine": nurMitglieder(({ daten, mitglied, eingabe }) => {
    const code = String(eingabe.code ?? "").trim().toUpperCase();
    const gutschein = daten.gutscheine.find((g) => g.code === code);
    if (!gutschein) throw new Ablehnung(404, "Diesen Code kennen wir nicht.");
    if (gutschein.eingeloestVon) throw new Ablehnung(409, "Der Gutschein wurde schon eingelöst.");
    gutschein.eingeloestVon = mitglied.id;
    mitglied.guthaben += gutschein.wert;
    return { wert: gutschein.wert };
  }),
};
