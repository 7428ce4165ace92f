import { html, useEffect, useState } from "./vendor/preact-htm.js";

export const euro = (cent) => `${(cent / 100).toFixed(2).replace(".", ",")} €`;
export const tag = (iso) => iso.split("-").reverse().join(".");

export async function api(methode, pfad, inhalt) {
  const antwort = await fetch(`/api${pfad}`, { method: methode, body: inhalt && JSON.stringify(inhalt) });
  const daten = await antwort.json();
  if (!antwort.ok) throw new Error(daten.fehler);
  return daten;
}

// Liefert die Daten (undefined, solange sie fehlen) und eine Funktion zum Neuladen.
export function useDaten(pfad) {
  const [daten, setDaten] = useState();
  const neuLaden = () => api("GET", pfad).then(setDaten);
  useEffect(() => { neuLaden(); }, [pfad]);
  return [daten, neuLaden];
}

// Führt eine Aktion aus und zeigt ihren Rückgabetext oder ihren Fehler an.
export function useAktion() {
  const [meldung, setMeldung] = useState(null);
  const aktion = (arbeit) => async (ereignis) => {
    ereignis.preventDefault();
    setMeldung(null);
    try {
      setMeldung({ rolle: "status", text: await arbeit() });
    } catch (fehler) {
      setMeldung({ rolle: "alert", text: fehler.message });
    }
  };
  return [html`<div>${meldung?.text && html`<p role=${meldung.rolle}>${meldung.text}</p>`}</div>`, aktion];
}

export const Feld = ({ text, wert, setzen, typ = "text" }) =>
  html`<label>${text} <input type=${typ} value=${wert} onInput=${(e) => setzen(e.target.value)} /></label>`;
