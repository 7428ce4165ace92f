const $ = (pemilih) => document.querySelector(pemilih);
const rupiah = (n) => 'Rp' + n.toLocaleString('id-ID');
const angka = (teks) => Number(teks.replace(',', '.'));

let jenis = [];
let nasabah = null;

function el(tag, ...anak) {
  const elemen = document.createElement(tag);
  elemen.append(...anak);
  return elemen;
}

async function api(alamat, isi) {
  const res = await fetch('/api' + alamat, isi && { method: 'POST', body: JSON.stringify(isi) });
  const jawaban = await res.json();
  if (!res.ok) throw new Error(jawaban.galat);
  return jawaban;
}

// Wraps an event handler so that a refusal is shown to the clerk.
function aksi(kerja) {
  return async (event) => {
    if (event?.type === 'submit') event.preventDefault();
    $('#galat').hidden = true;
    try {
      await kerja(event);
    } catch (e) {
      $('#galat').textContent = e.message;
      $('#galat').hidden = false;
    }
  };
}

async function muatDaftar() {
  const kata = $('#cari').value;
  const hasil = await api('/nasabah?cari=' + encodeURIComponent(kata));
  if (kata !== $('#cari').value) return;
  $('#daftar').replaceChildren(
    ...hasil.map((n) => {
      const tautan = el('a', n.nama);
      tautan.href = `#/nasabah/${n.id}`;
      return el('li', tautan, ` (RT ${n.rt}) ${rupiah(n.saldo)}`);
    }),
  );
}

function barisRiwayat(t) {
  const uraian = t.rincian.map((r) => `${jenis.find((j) => j.kode === r.kode).nama} ${r.kg.toLocaleString('id-ID')} kg`);
  const tombol = el('button', 'Batalkan');
  tombol.onclick = aksi(async () => tampilkan(await api(`/transaksi/${t.id}/batal`, {})));
  const batal = t.status === 'batal';
  const sel = [t.tanggal.split('-').reverse().join('/'), uraian.join(', ') || 'Penarikan', rupiah(t.jumlah), batal ? 'Dibatalkan' : tombol];
  const baris = el('tr', ...sel.map((isi) => el('td', isi)));
  baris.classList.toggle('batal', batal);
  return baris;
}

function tampilkan(tabungan) {
  nasabah = tabungan;
  $('#pemilik').textContent = `Tabungan ${nasabah.nama}`;
  $('#saldo').textContent = rupiah(nasabah.saldo);
  $('#riwayat').replaceChildren(...nasabah.riwayat.map(barisRiwayat));
  bukaForm(null);
}

function bukaForm(nama) {
  $('#form-setor').hidden = nama !== 'setor';
  $('#form-tarik').hidden = nama !== 'tarik';
}

function bacaTimbangan() {
  return [...$('#timbangan').children]
    .filter((baris) => baris.querySelector('input').value.trim())
    .map((baris) => ({ kode: baris.querySelector('select').value, kg: angka(baris.querySelector('input').value) }));
}

function hitungPerkiraan() {
  const nilai = bacaTimbangan().map((r) => Math.round(jenis.find((j) => j.kode === r.kode).harga * r.kg) || 0);
  $('#perkiraan').textContent = rupiah(nilai.reduce((a, b) => a + b, 0));
}

function tambahBaris() {
  const baris = $('#baris').content.firstElementChild.cloneNode(true);
  baris.querySelector('select').append(...jenis.map((j) => new Option(j.nama, j.kode)));
  baris.querySelector('button').onclick = () => {
    baris.remove();
    hitungPerkiraan();
  };
  $('#timbangan').append(baris);
  hitungPerkiraan();
}

async function muatRekap() {
  const periode = $('#bulan').value;
  const { baris, nilai } = await api('/rekap?bulan=' + periode);
  if (periode !== $('#bulan').value) return;
  $('#baris-rekap').replaceChildren(...baris.map((b) => el('tr', el('td', b.nama), el('td', `${b.kg.toLocaleString('id-ID')} kg`))));
  $('#kosong').hidden = baris.length > 0;
  $('#nilai').textContent = rupiah(nilai);
}

async function arahkan() {
  const [, halaman, id] = location.hash.split('/');
  const aktif = { nasabah: 'tabungan', rekap: 'rekap' }[halaman] ?? 'beranda';
  if (aktif === 'tabungan') tampilkan(await api(`/nasabah/${id}`));
  if (aktif === 'beranda') await muatDaftar();
  if (aktif === 'rekap') await muatRekap();
  for (const bagian of document.querySelectorAll('section')) bagian.hidden = bagian.id !== aktif;
}

$('#cari').oninput = aksi(muatDaftar);
$('#bulan').oninput = aksi(muatRekap);
$('#tambah').onclick = tambahBaris;
$('#form-setor').oninput = hitungPerkiraan;
$('#buka-setor').onclick = () => {
  $('#timbangan').replaceChildren();
  tambahBaris();
  bukaForm('setor');
};
$('#buka-tarik').onclick = () => {
  $('#form-tarik').reset();
  bukaForm('tarik');
};
$('#form-daftar').onsubmit = aksi(async ({ target }) => {
  const baru = await api('/nasabah', Object.fromEntries(new FormData(target)));
  target.reset();
  location.hash = `#/nasabah/${baru.id}`;
});
$('#form-setor').onsubmit = aksi(async () => {
  tampilkan(await api(`/nasabah/${nasabah.id}/setor`, { rincian: bacaTimbangan() }));
});
$('#form-tarik').onsubmit = aksi(async ({ target }) => {
  const jumlah = Number(target.jumlah.value.replaceAll('.', ''));
  tampilkan(await api(`/nasabah/${nasabah.id}/tarik`, { jumlah }));
});

aksi(async () => {
  $('#bulan').value = new Date().toLocaleDateString('en-CA', { timeZone: 'Asia/Jakarta' }).slice(0, 7);
  jenis = await api('/jenis');
  window.onhashchange = aksi(arahkan);
  await arahkan();
})();
