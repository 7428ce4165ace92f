<?php

function db(): PDO
{
    static $db = null;
    if ($db === null) {
        $db = new PDO('sqlite:' . __DIR__ . '/../koperasi.sqlite');
        $db->setAttribute(PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_ASSOC);
        if (!$db->query("SELECT 1 FROM sqlite_master WHERE name = 'anggota'")->fetch()) {
            isiDataAwal($db);
        }
    }
    return $db;
}

function kueri(string $sql, array $nilai = []): PDOStatement
{
    $perintah = db()->prepare($sql);
    $perintah->execute($nilai);
    return $perintah;
}

function isiDataAwal(PDO $db): void
{
    $db->beginTransaction();
    $db->exec('CREATE TABLE anggota (id INTEGER PRIMARY KEY, nama TEXT, blok TEXT)');
    $db->exec('CREATE TABLE mutasi (id INTEGER PRIMARY KEY, anggota_id INTEGER, jenis TEXT, jumlah INTEGER)');
    $daftar = [
        ['Bengkel Maju', 500000], ['Depot Segar', 1250000], ['Kedai Pagi', 200000], ['Kios Buah Manis', 75000],
        ['Toko Berkah', 900000], ['Toko Sinar', 300000], ['Warung Anggrek', 150000], ['Warung Bahari', 420000],
        ['Warung Cemara', 610000], ['Warung Dahlia', 80000], ['Warung Kenanga', 2000000], ['Warung Melati', 340000],
    ];
    foreach ($daftar as $urutan => [$nama, $saldo]) {
        $db->prepare('INSERT INTO anggota VALUES (?, ?, ?)')->execute([$urutan + 1, $nama, 'ABC'[$urutan % 3]]);
        $db->prepare("INSERT INTO mutasi VALUES (NULL, ?, 'setor', ?)")->execute([$urutan + 1, $saldo]);
    }
    $db->commit();
}
