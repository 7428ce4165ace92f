// Serves the pages of pages.mjs, and a few routes that answer slowly or oddly.
import { createHash } from "node:crypto";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { pages, scripts } from "./pages.mjs";

/** @type {Record<string, (response: http.ServerResponse) => unknown>} */
const routes = {
  "/dribble": async (response) => {
    response.write("first ");
    await sleep(700);
    response.end("Done");
  },
  "/late.css": async (response) => {
    await sleep(700);
    response.setHeader("content-type", "text/css").end("#late { display: block !important }");
  },
  "/refresh-header": (response) => response.writeHead(200, { refresh: "1; url=/done", "content-type": "text/html" }).end("Wait"),
  "/streamed": async (response) => {
    response.setHeader("content-type", "text/html").write(`<p>${"Start ".repeat(300)}</p>`);
    await sleep(700);
    response.end("<p>Done</p>");
  },
  "/plain.json": (response) => response.setHeader("content-type", "application/json").end('{"state":"Done"}'),
  "/picture.svg": (response) =>
    response.setHeader("content-type", "image/svg+xml").end('<svg xmlns="http://www.w3.org/2000/svg"><a href="/done"><text y="20">Go</text></a></svg>'),
  "/isolated": (response) =>
    response.writeHead(200, { "content-type": "text/html", "cross-origin-opener-policy": "same-origin" }).end("<a href=/done>Next</a>"),
  "/report.csv": (response) => response.writeHead(200, { "content-disposition": "attachment" }).end("a,b"),
};

const server = http.createServer((request, response) => {
  const { pathname } = new URL(request.url ?? "/", "http://127.0.0.1");
  const name = pathname.slice(1) || "done";
  response.setHeader("cache-control", "no-store");
  if (pathname in routes) return routes[pathname](response);
  if (name in scripts) return response.setHeader("content-type", "text/javascript").end(scripts[name]);
  if (name === "strict") response.setHeader("content-security-policy", "default-src 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'");
  response.writeHead(name in pages ? 200 : 404, { "content-type": "text/html; charset=utf-8" });
  const helper = "<script>const say = (words = 'Done') => { out.textContent = words }</script>";
  return response.end(`<!doctype html><title>${name}</title>${helper}<p id=out></p>${pages[name] ?? "Not found"}`);
});

server.on("upgrade", async (request, socket) => {
  const key = `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash("sha1").update(key).digest("base64");
  socket.on("error", () => {});
  socket.write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  await sleep(700);
  socket.write(Buffer.concat([Buffer.from([0x81, 4]), Buffer.from("Done")]));
});
server.listen(Number(process.env.PORT), "127.0.0.1");
