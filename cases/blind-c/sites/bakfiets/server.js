import { createServer } from "node:http";
import { readFileSync } from "node:fs";
import { controleer, leesAanvraag } from "./lib/aanvraag.js";
import { annuleer, bewaar, zoek, alle } from "./lib/opslag.js";
import * as pagina from "./lib/paginas.js";
import { berekenPrijs } from "./lib/prijs.js";

function stuur(res, status, inhoud, soort = "text/html") {
  res.writeHead(status, { "content-type": `${soort}; charset=utf-8` });
  res.end(inhoud);
}

function verwijs(res, pad) {
  res.writeHead(303, { location: pad });
  res.end();
}

async function leesFormulier(req) {
  let tekst = "";
  for await (const deel of req) tekst += deel;
  return new URLSearchParams(tekst);
}

async function reserveer(req, res) {
  const aanvraag = leesAanvraag(await leesFormulier(req));
  const fouten = controleer(aanvraag);
  if (fouten.length > 0) return stuur(res, 422, pagina.formulier(aanvraag, fouten));
  const reservering = bewaar({ ...aanvraag, prijs: berekenPrijs(aanvraag) });
  verwijs(res, `/reserveringen/${reservering.nummer}`);
}

async function behandel(req, res) {
  const url = new URL(req.url, `http://${req.headers.host}`);
  const route = `${req.method} ${url.pathname}`;
  if (route === "GET /") return stuur(res, 200, pagina.aanbod());
  if (route === "GET /stijl.css") return stuur(res, 200, readFileSync("public/stijl.css"), "text/css");
  if (route === "GET /reserveren") return stuur(res, 200, pagina.formulier(leesAanvraag(url.searchParams), []));
  if (route === "POST /reserveren") return reserveer(req, res);
  if (route === "GET /reserveringen") return stuur(res, 200, pagina.overzicht(alle()));

  const [, nummer, actie] = url.pathname.match(/^\/reserveringen\/(\d+)(\/annuleren)?$/) ?? [];
  const reservering = zoek(Number(nummer));
  if (!reservering) return stuur(res, 404, pagina.nietGevonden());
  if (actie && req.method === "POST") {
    annuleer(reservering.nummer);
    return verwijs(res, `/reserveringen/${nummer}`);
  }
  stuur(res, 200, pagina.bevestiging(reservering));
}

createServer((req, res) => {
  behandel(req, res).catch((fout) => {
    console.error(fout);
    stuur(res, 500, "Er ging iets mis.", "text/plain");
  });
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
