<?php
const ROK = 2025;

/** Ukázkový provoz: každý návštěvník má vlastní kopii dat. */
function db(): PDO
{
    static $db;
    if ($db) {
        return $db;
    }
    $slozka = __DIR__ . '/../var';
    is_dir($slozka) || mkdir($slozka);
    $soubor = "$slozka/" . sha1(session_id()) . '.sqlite';
    $nova = !file_exists($soubor);
    $db = new PDO("sqlite:$soubor", options: [PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC]);
    $db->exec('PRAGMA synchronous = OFF');
    if ($nova) {
        $db->exec(file_get_contents(__DIR__ . '/../data/seed.sql'));
    }
    return $db;
}

function dotaz(string $sql, array $parametry = []): array
{
    $prikaz = db()->prepare($sql);
    $prikaz->execute($parametry);
    return $prikaz->fetchAll();
}
