const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const buku = require('./lib/buku');

const BERKAS = {
  '/': ['index.html', 'text/html'],
  '/app.js': ['app.js', 'text/javascript'],
  '/gaya.css': ['gaya.css', 'text/css'],
};

const RUTE = [
  ['GET', /^\/api\/jenis$/, () => buku.jenis],
  ['GET', /^\/api\/nasabah$/, ({ query }) => buku.cariNasabah(query.get('cari') ?? '')],
  ['POST', /^\/api\/nasabah$/, ({ isi }) => buku.daftarkan(isi)],
  ['GET', /^\/api\/nasabah\/(\d+)$/, ({ id }) => buku.tabungan(id)],
  ['POST', /^\/api\/nasabah\/(\d+)\/setor$/, ({ id, isi }) => buku.setor(id, isi)],
  ['POST', /^\/api\/nasabah\/(\d+)\/tarik$/, ({ id, isi }) => buku.tarik(id, isi)],
  ['POST', /^\/api\/transaksi\/(\d+)\/batal$/, ({ id }) => buku.batalkan(id)],
  ['GET', /^\/api\/rekap$/, ({ query }) => buku.rekap(query.get('bulan'))],
];

function kirim(res, status, isi) {
  res.writeHead(status, { 'Content-Type': 'application/json' });
  res.end(JSON.stringify(isi));
}

async function bacaIsi(req) {
  const potongan = [];
  for await (const p of req) potongan.push(p);
  try {
    return JSON.parse(Buffer.concat(potongan).toString() || '{}');
  } catch {
    throw new buku.Ditolak('Permintaan tidak terbaca.', 400);
  }
}

async function layani(req, res) {
  const url = new URL(req.url, 'http://localhost');
  if (BERKAS[url.pathname]) {
    const [nama, tipe] = BERKAS[url.pathname];
    res.writeHead(200, { 'Content-Type': `${tipe}; charset=utf-8` });
    return res.end(fs.readFileSync(path.join(__dirname, 'public', nama)));
  }
  for (const [metode, pola, tangani] of RUTE) {
    const cocok = req.method === metode && url.pathname.match(pola);
    if (cocok) return kirim(res, 200, tangani({ id: cocok[1], query: url.searchParams, isi: await bacaIsi(req) }));
  }
  kirim(res, 404, { galat: 'Alamat tidak dikenal.' });
}

http
  .createServer((req, res) =>
    layani(req, res).catch((e) => {
      if (e instanceof buku.Ditolak) return kirim(res, e.status, { galat: e.message });
      console.error(e);
      kirim(res, 500, { galat: 'Terjadi gangguan.' });
    }),
  )
  .listen(process.env.PORT ?? 3000, '127.0.0.1');
