<?php
function e(mixed $texto): string
{
    return htmlspecialchars((string) $texto);
}

function campo(string $nombre): string
{
    return trim((string) ($_POST[$nombre] ?? ''));
}

/** Lee un número escrito con coma o con punto decimal. Devuelve null si no lo es. */
function decimal(string $texto): ?float
{
    $texto = str_replace(',', '.', $texto);
    return is_numeric($texto) ? (float) $texto : null;
}

function cifra(float $valor, int $decimales = 1): string
{
    return number_format($valor, $decimales, ',', '.');
}

function euros(int $centimos): string
{
    return cifra($centimos / 100, 2) . ' €';
}

function redirigir(string $ruta, ?string $aviso = null): never
{
    $_SESSION['aviso'] = $aviso;
    header("Location: $ruta", true, 303);
    exit;
}

function vista(string $plantilla, string $titulo, array $datos = [], array $errores = []): never
{
    if ($errores) {
        http_response_code(422);
    }
    $socio = socio_actual();
    $aviso = $_SESSION['aviso'] ?? null;
    unset($_SESSION['aviso']);
    extract($datos);
    require __DIR__ . '/../vistas/marco.php';
    exit;
}

function no_encontrado(): never
{
    http_response_code(404);
    vista('no_encontrado', 'Página no encontrada');
}

function socio_actual(): ?array
{
    return consulta('SELECT * FROM socios WHERE id = ?', [$_SESSION['socio'] ?? 0])->fetch() ?: null;
}
