const GENRES = { "": "Hepsi", Roman: "Roman", Şiir: "Şiir", Öykü: "Öykü", Tarih: "Tarih" };
const ORDERS = { "": "Raf sırası", ucuz: "Önce ucuz", pahali: "Önce pahalı", ad: "Ada göre" };

const escape = (text = "") => String(text).replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);
const lira = (amount) => `${amount.toLocaleString("tr-TR")} TL`;
const options = (all, chosen) =>
  Object.entries(all).map(([value, label]) => `<option value="${value}"${value === chosen ? " selected" : ""}>${label}</option>`).join("");

exports.layout = (body, count) => `<!doctype html>
<html lang="tr">
<head><meta charset="utf-8"><title>Çınar Sahaf</title><link rel="stylesheet" href="/shop.css"></head>
<body>
  <nav><a href="/">Kitaplar</a> <a href="/sepet">Sepetim (<span id="adet">${count}</span>)</a></nav>
  <main>${body}</main>
  <footer>İkinci el kitaplar, özenle seçildi.</footer>
  <script src="/shop.js"></script>
</body>
</html>`;

function pager({ page, pages }, query) {
  const link = (to, label) => `<a href="/?${escape(new URLSearchParams({ ...query, sayfa: to }))}">${label}</a>`;
  return `<p class="pager">${page > 1 ? link(page - 1, "Önceki") : ""} <span id="sayfa">${page} / ${pages}</span> ${page < pages ? link(page + 1, "Sonraki") : ""}</p>`;
}

const card = (book) => `<li><h2>${escape(book.title)}</h2><p>${book.genre} · ${lira(book.price)}</p>
  <button data-book="${book.id}">Sepete ekle</button></li>`;

exports.shelf = (result, query) => `<h1>Raftakiler</h1>
<form action="/">
  <label for="ara">Kitap adı</label> <input id="ara" name="ara" value="${escape(query.ara)}">
  <label for="tur">Tür</label> <select id="tur" name="tur">${options(GENRES, query.tur)}</select>
  <label for="sira">Sıralama</label> <select id="sira" name="sira">${options(ORDERS, query.sira)}</select>
  <button>Listele</button>
</form>
<p id="sonuc">${result.total} kitap bulundu</p>
<p role="status"></p>
<ul class="shelf">${result.shown.map(card).join("")}</ul>
${pager(result, query)}`;

const row = ({ book, quantity }) => `<tr><td>${escape(book.title)}</td><td>${quantity} adet</td><td>${lira(quantity * book.price)}</td>
  <td><form method="post" action="/sepet/cikar/${book.id}"><button>Çıkar</button></form></td></tr>`;

exports.basket = (lines, total) => `<h1>Sepetim</h1>
${lines.length ? `<table><tbody>${lines.map(row).join("")}</tbody></table>` : "<p>Sepetiniz boş.</p>"}
<p>Toplam: <b id="toplam">${lira(total)}</b></p>`;
