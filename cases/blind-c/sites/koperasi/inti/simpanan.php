<?php

const TRANSAKSI_MINIMAL = 10000;
const SALDO_MENGENDAP = 50000;

function riwayat(int $id): array
{
    return kueri('SELECT * FROM mutasi WHERE anggota_id = ? ORDER BY id DESC', [$id])->fetchAll();
}

function saldo(int $id): int
{
    $saldo = 0;
    foreach (riwayat($id) as $mutasi) {
        $saldo += $mutasi['jenis'] === 'setor' ? $mutasi['jumlah'] : -$mutasi['jumlah'];
    }
    return $saldo;
}

/** Mencatat transaksi. Mengembalikan pesan galat jika ditolak. */
function catat(int $id, string $jenis, ?int $jumlah): ?string
{
    if (!in_array($jenis, ['setor', 'tarik'], true)) {
        return 'Pilih jenis transaksi.';
    }
    if ($jumlah === null || $jumlah < TRANSAKSI_MINIMAL) {
        return 'Transaksi paling sedikit ' . rupiah(TRANSAKSI_MINIMAL) . '.';
    }
    if ($jenis === 'tarik' && saldo($id) - $jumlah < SALDO_MENGENDAP) {
        return 'Saldo harus tersisa ' . rupiah(SALDO_MENGENDAP) . '.';
    }
    kueri('INSERT INTO mutasi VALUES (NULL, ?, ?, ?)', [$id, $jenis, $jumlah]);
    return null;
}
