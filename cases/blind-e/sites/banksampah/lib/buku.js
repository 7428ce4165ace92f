// The ledger of a neighbourhood waste bank.
const data = require('../data/awal.json');
const { tanggal, bulan } = require('./waktu');

const SALDO_MENGENDAP = 5000;

class Ditolak extends Error {
  constructor(pesan, status = 422) {
    super(pesan);
    this.status = status;
  }
}

function ambil(daftar, id) {
  const hasil = daftar.find((x) => x.id === Number(id));
  if (!hasil) throw new Ditolak('Data tidak ditemukan.', 404);
  return hasil;
}

function saldo(id) {
  return data.transaksi
    .filter((t) => t.nasabah === id && t.status !== 'batal')
    .reduce((total, t) => total + (t.tipe === 'setor' ? t.jumlah : -t.jumlah), 0);
}

function cariNasabah(kata) {
  const dicari = kata.trim().toLowerCase();
  return data.nasabah
    .filter((n) => n.nama.toLowerCase().includes(dicari))
    .map((n) => ({ ...n, saldo: saldo(n.id) }));
}

function daftarkan({ nama = '', rt = '' }) {
  if (!nama.trim()) throw new Ditolak('Nama wajib diisi.');
  if (!/^\d{1,2}$/.test(rt)) throw new Ditolak('RT harus berupa angka.');
  const baru = { id: data.nasabah.length + 1, nama: nama.trim(), rt: rt.padStart(2, '0') };
  data.nasabah.push(baru);
  return baru;
}

function tabungan(id) {
  const nasabah = ambil(data.nasabah, id);
  const riwayat = data.transaksi
    .filter((t) => t.nasabah === nasabah.id)
    .map((t) => ({ ...t, tanggal: tanggal(t.waktu) }))
    .reverse();
  return { ...nasabah, saldo: saldo(nasabah.id), riwayat };
}

function catat(nasabah, tipe, jumlah, rincian = []) {
  const id = Math.max(...data.transaksi.map((t) => t.id)) + 1;
  data.transaksi.push({ id, nasabah, tipe, status: 'sah', waktu: new Date().toISOString(), jumlah, rincian });
  return tabungan(nasabah);
}

function setor(id, { rincian = [] }) {
  const nasabah = ambil(data.nasabah, id);
  if (!rincian.length) throw new Ditolak('Setoran masih kosong.');
  let jumlah = 0;
  for (const { kode, kg } of rincian) {
    const jenis = data.jenis.find((j) => j.kode === kode);
    if (!jenis) throw new Ditolak('Jenis sampah tidak dikenal.');
    if (!(kg > 0)) throw new Ditolak('Berat harus lebih dari nol.');
    jumlah += Math.round(jenis.harga * kg);
  }
  return catat(nasabah.id, 'setor', jumlah, rincian);
}

function tarik(id, { jumlah }) {
  const nasabah = ambil(data.nasabah, id);
  if (!Number.isInteger(jumlah) || jumlah <= 0) throw new Ditolak('Jumlah tidak sah.');
  if (saldo(nasabah.id) - jumlah < SALDO_MENGENDAP) throw new Ditolak('Saldo tidak cukup. Sisakan Rp5.000.');
  return catat(nasabah.id, 'tarik', jumlah);
}

function batalkan(id) {
  const t = ambil(data.transaksi, id);
  if (t.status !== 'sah') throw new Ditolak('Transaksi ini sudah dibatalkan.');
  if (t.tipe === 'setor' && saldo(t.nasabah) < t.jumlah) throw new Ditolak('Uang setoran ini sudah ditarik.');
  t.status = 'batal';
  return tabungan(t.nasabah);
}

function rekap(periode) {
  const setoran = data.transaksi.filter((t) => t.tipe === 'setor' && t.status !== 'batal' && bulan(t.waktu) === periode);
  const rincian = setoran.flatMap((t) => t.rincian);
  const baris = data.jenis
    .map((j) => ({ nama: j.nama, kg: rincian.filter((r) => r.kode === j.kode).reduce((kg, r) => kg + r.kg, 0) }))
    .filter((b) => b.kg > 0);
  return { baris, nilai: setoran.reduce((total, t) => total + t.jumlah, 0) };
}

module.exports = { Ditolak, jenis: data.jenis, cariNasabah, daftarkan, tabungan, setor, tarik, batalkan, rekap };
