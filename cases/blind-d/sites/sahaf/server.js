const crypto = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const basket = require("./lib/basket");
const catalogue = require("./lib/catalogue");
const views = require("./lib/views");

const ASSETS = { "/shop.js": "text/javascript", "/shop.css": "text/css" };
const baskets = new Map();

function basketOf(request, response) {
  let id = /sepet=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1];
  if (!baskets.has(id)) {
    id = crypto.randomUUID();
    baskets.set(id, []);
    response.setHeader("set-cookie", `sepet=${id}; Path=/; HttpOnly; SameSite=Lax`);
  }
  return baskets.get(id);
}

http.createServer((request, response) => {
  const url = new URL(request.url, "http://localhost");
  const send = (status, type, body) => response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
  if (ASSETS[url.pathname]) return send(200, ASSETS[url.pathname], fs.readFileSync(path.join(__dirname, "public", url.pathname)));

  const lines = basketOf(request, response);
  const page = (body, status = 200) => send(status, "text/html", views.layout(body, basket.count(lines)));
  if (url.pathname === "/") {
    const query = Object.fromEntries(url.searchParams);
    return page(views.shelf(catalogue.browse(query), query));
  }
  if (url.pathname === "/sepet") return page(views.basket(lines, basket.total(lines)));

  const [, action, id] = /^\/sepet\/(ekle|cikar)\/(\d+)$/.exec(url.pathname) ?? [];
  const book = catalogue.find(Number(id));
  if (request.method !== "POST" || !book) return page("<h1>Sayfa bulunamadı</h1>", 404);
  if (action === "cikar") {
    basket.remove(lines, book);
    return response.writeHead(303, { location: "/sepet" }).end();
  }
  const added = basket.add(lines, book);
  const message = added ? `${book.title} sepete eklendi.` : "Stokta daha fazlası yok.";
  send(added ? 200 : 409, "application/json", JSON.stringify({ message, count: basket.count(lines) }));
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
