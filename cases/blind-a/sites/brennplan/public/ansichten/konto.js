import { html, useState } from "../vendor/preact-htm.js";
import { Feld, api, euro, useAktion } from "../helfer.js";

export function Anmeldung({ ichLaden }) {
  const [kennung, setKennung] = useState("");
  const [passwort, setPasswort] = useState("");
  const [meldung, aktion] = useAktion();
  const anmelden = aktion(() => api("POST", "/sitzung", { kennung, passwort }).then(ichLaden));
  return html`
    <h1>Anmeldung</h1>
    ${meldung}
    <form onSubmit=${anmelden}>
      <${Feld} text="Kennung" wert=${kennung} setzen=${setKennung} />
      <${Feld} text="Passwort" typ="password" wert=${passwort} setzen=${setPasswort} />
      <button>Anmelden</button>
    </form>`;
}

export function Konto({ ich, ichLaden }) {
  const [code, setCode] = useState("");
  const [meldung, aktion] = useAktion();
  const einloesen = aktion(async () => {
    const { wert } = await api("POST", "/gutscheine", { code });
    await ichLaden();
    setCode("");
    return `${euro(wert)} gutgeschrieben.`;
  });
  return html`
    <h1>Konto von ${ich.name}</h1>
    ${meldung}
    <form onSubmit=${einloesen}>
      <${Feld} text="Gutscheincode" wert=${code} setzen=${setCode} />
      <button>Einlösen</button>
    </form>`;
}
