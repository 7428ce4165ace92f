<?php

const PER_HALAMAN = 5;

function cariAnggota(string $kata, int $halaman): array
{
    $lewati = ($halaman - 1) * PER_HALAMAN;
    return kueri('SELECT * FROM anggota WHERE nama LIKE ? ORDER BY nama LIMIT ? OFFSET ?', ["%$kata%", PER_HALAMAN, $lewati])->fetchAll();
}

function jumlahHalaman(string $kata): int
{
    $banyak = kueri('SELECT COUNT(*) FROM anggota WHERE nama LIKE ?', ["%$kata%"])->fetchColumn();
    return max(1, (int) ceil($banyak / PER_HALAMAN));
}

function anggotaAtau404(int $id): array
{
    $anggota = kueri('SELECT * FROM anggota WHERE id = ?', [$id])->fetch();
    if (!$anggota) {
        http_response_code(404);
        exit('Anggota tidak ditemukan.');
    }
    return $anggota;
}
