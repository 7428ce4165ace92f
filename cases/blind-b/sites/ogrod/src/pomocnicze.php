<?php

function baza(): PDO
{
    static $pdo;
    if (!$pdo) {
        $plik = __DIR__ . '/../baza/ogrod.sqlite';
        $nowa = !file_exists($plik);
        $pdo = new PDO("sqlite:$plik", options: [PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC]);
        $pdo->exec('PRAGMA synchronous = OFF');
        if ($nowa) {
            $pdo->exec(file_get_contents(__DIR__ . '/../baza/schemat.sql'));
        }
    }
    return $pdo;
}

function sql(string $zapytanie, array $parametry = []): PDOStatement
{
    $polecenie = baza()->prepare($zapytanie);
    $polecenie->execute($parametry);
    return $polecenie;
}

function e(mixed $tekst): string
{
    return htmlspecialchars((string) $tekst);
}

function zl(int $grosze): string
{
    return number_format($grosze / 100, 2, ',', ' ') . ' zł';
}

function pole(string $nazwa): string
{
    return trim($_POST[$nazwa] ?? $_GET[$nazwa] ?? '');
}

function poprawnaData(string $data): bool
{
    return preg_match('/^(\d{4})-(\d\d)-(\d\d)$/', $data, $m) && checkdate((int) $m[2], (int) $m[3], (int) $m[1]);
}

function przekieruj(string $adres, ?string $komunikat = null): never
{
    $_SESSION['komunikat'] = $komunikat;
    header("Location: $adres", true, 303);
    exit;
}

function pokaz(string $szablon, string $naglowek, array $dane = []): void
{
    global $ja, $blad;
    extract($dane);
    $komunikat = $_SESSION['komunikat'] ?? null;
    unset($_SESSION['komunikat']);
    require __DIR__ . '/../szablony/uklad.php';
}
