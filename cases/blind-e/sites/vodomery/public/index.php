<?php
foreach (['db', 'format', 'odecty', 'vyuctovani', 'zavady'] as $modul) {
    require __DIR__ . "/../src/$modul.php";
}
session_start();

function stranka(string $sablona, string $titulek, array $data = []): never
{
    extract($data + ['chyby' => []]);
    $zprava = $_SESSION['zprava'] ?? null;
    unset($_SESSION['zprava']);
    require __DIR__ . '/../views/layout.php';
    exit;
}

function presmeruj(string $kam, string $zprava): never
{
    $_SESSION['zprava'] = $zprava;
    header("Location: $kam", true, 303);
    exit;
}

$cesta = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
$odeslano = $_SERVER['REQUEST_METHOD'] === 'POST';

if ($cesta === '/') {
    $vchod = $_GET['vchod'] ?? '';
    $chybi = isset($_GET['chybi']);
    stranka('prehled', 'Odečty ' . ROK, ['byty' => prehled_bytu($vchod, $chybi), 'vchod' => $vchod, 'chybi' => $chybi]);
}
if (preg_match('#^/byt/(\d+)$#', $cesta, $shoda) && ($byt = najdi_byt((int) $shoda[1]))) {
    $chyby = $odeslano ? uloz_odecet($byt['id'], $_POST) : [];
    if ($odeslano && !$chyby) {
        presmeruj($cesta, 'Odečet byl uložen.');
    }
    stranka('byt', "Byt {$byt['id']} – {$byt['rodina']}", ['byt' => $byt, 'ucet' => vyuctovani($byt), 'chyby' => $chyby]);
}
if ($cesta === '/export') {
    header('Content-Type: text/csv; charset=utf-8');
    header('Content-Disposition: attachment; filename="vyuctovani-' . ROK . '.csv"');
    exit(vyuctovani_csv());
}
if ($cesta === '/zavady') {
    $chyby = $odeslano ? nahlas_zavadu($_POST) : [];
    if ($odeslano && !$chyby) {
        presmeruj('/zavady', 'Závada byla nahlášena.');
    }
    stranka('zavady', 'Závady', ['zavady' => otevrene_zavady(), 'chyby' => $chyby]);
}
if ($cesta === '/zavady/vyresit' && $odeslano) {
    vyres_zavadu((int) ($_POST['id'] ?? 0));
    presmeruj('/zavady', 'Závada je vyřešena.');
}
http_response_code(404);
stranka('nenalezeno', 'Stránka nenalezena');
