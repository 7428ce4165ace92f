const books = require("../data/books.json");

const PAGE_SIZE = 4;
const ORDERS = {
  ucuz: (a, b) => a.price - b.price,
  pahali: (a, b) => b.price - a.price,
  ad: (a, b) => a.title.localeCompare(b.title, "tr"),
};

const fold = (text) => text.trim().toLocaleLowerCase("tr");

function browse({ ara = "", tur = "", sira = "", sayfa = "1" }) {
  const found = books.filter((book) => fold(book.title).includes(fold(ara)) && (!tur || book.genre === tur));
  if (Object.hasOwn(ORDERS, sira)) found.sort(ORDERS[sira]);
  const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, parseInt(sayfa, 10) || 1));
  const shown = found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  return { shown, page, pages, total: found.length };
}

const find = (id) => books.find((book) => book.id === id);

module.exports = { browse, find };
