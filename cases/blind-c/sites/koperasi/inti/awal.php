<?php

require __DIR__ . '/basisdata.php';
require __DIR__ . '/anggota.php';
require __DIR__ . '/simpanan.php';
require __DIR__ . '/pinjaman.php';

function e(string $teks): string
{
    return htmlspecialchars($teks);
}

function rupiah(int $jumlah): string
{
    return 'Rp' . number_format($jumlah, 0, ',', '.');
}

function bacaRupiah(string $teks): ?int
{
    $angka = str_replace('.', '', trim($teks));
    return ctype_digit($angka) ? (int) $angka : null;
}

function kepala(string $judul): void
{
    ?>
<!doctype html>
<html lang="id">
<head>
  <meta charset="utf-8">
  <title><?= e($judul) ?> | Koperasi Pasar</title>
  <link rel="stylesheet" href="/gaya.css">
</head>
<body>
<header><nav><a href="/">Koperasi Pasar</a></nav></header>
<main>
<h1><?= e($judul) ?></h1>
    <?php
}

function kaki(): void
{
    echo '</main></body></html>';
}
