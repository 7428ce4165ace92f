<?php
function db(): PDO
{
    static $db;
    if (!$db) {
        $ordner = __DIR__ . '/../var';
        is_dir($ordner) || mkdir($ordner);
        $neu = !is_file("$ordner/portal.sqlite");
        $db = new PDO("sqlite:$ordner/portal.sqlite", null, null, [PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC]);
        if ($neu) {
            befuellen($db);
        }
    }
    return $db;
}

function befuellen(PDO $db): void
{
    $db->beginTransaction();
    $db->exec(file_get_contents(__DIR__ . '/schema.sql'));
    $db->prepare('UPDATE mieter SET passwort = ?')->execute([password_hash('lindenhof12', PASSWORD_BCRYPT, ['cost' => 4])]);
    $db->commit();
}

function sql(string $befehl, array $werte = []): PDOStatement
{
    $abfrage = db()->prepare($befehl);
    $abfrage->execute($werte);
    return $abfrage;
}
