<?php
function h(?string $text): string
{
    return htmlspecialchars($text ?? '');
}

function euro(int $cent): string
{
    return number_format($cent / 100, 2, ',', '.') . ' €';
}

function feld(string $name): string
{
    return is_string($_POST[$name] ?? null) ? trim($_POST[$name]) : '';
}

function seite(string $ansicht, string $titel, array $daten = [], int $status = 200): never
{
    global $ich;
    extract($daten);
    $hinweis = $daten['hinweis'] ?? $_SESSION['hinweis'] ?? null;
    unset($_SESSION['hinweis']);
    http_response_code($status);
    ob_start();
    require __DIR__ . "/../views/$ansicht.php";
    $inhalt = ob_get_clean();
    require __DIR__ . '/../views/rahmen.php';
    exit;
}

function weiter(string $ziel, ?string $hinweis = null): never
{
    $_SESSION['hinweis'] = $hinweis;
    header("Location: $ziel", true, 303);
    exit;
}
