// A till behind a sign-in. Its port is fixed, and its sessions last only as long as its process.
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { price } from "./lib/price.mjs";

const session = `session=${crypto.randomUUID()}`;
const LOGIN = `<form method="post"><label>Key <input type="password" name="key"></label><button>Enter</button></form>`;
const TILL = `<h1>Till</h1><form><label>Cups <input type="number" name="cups"></label><button>Add up</button></form>`;

createServer(async (request, response) => {
  const url = new URL(request.url, "http://localhost");
  const send = (body) => response.writeHead(200, { "content-type": "text/html" }).end(`<!doctype html>${body}`);
  const redirect = (location, headers) => response.writeHead(303, { location, ...headers }).end();
  if (url.pathname === "/login") {
    const isRight = new URLSearchParams(await text(request)).get("key") === `${process.env.DOOR}-${process.env.WORD}-7`;
    return isRight ? redirect("/", { "set-cookie": session }) : send(LOGIN);
  }
  if (request.headers.cookie !== session) return redirect("/login");
  if (url.pathname === "/notes") return send(`<p>${existsSync("notes.txt") ? readFileSync("notes.txt") : ""}</p>`);
  const cups = Number(url.searchParams.get("cups"));
  send(`${TILL}<p data-testid="total">Total: ${price(cups)}</p>`);
}).listen(3000);
