<?php
$ruta = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if ($ruta === '/estilo.css') {
    return false;
}
foreach (['bd', 'utiles', 'campana', 'paginas'] as $modulo) {
    require __DIR__ . "/../src/$modulo.php";
}
bd();
session_start(['save_path' => CARPETA_VAR, 'cookie_httponly' => true, 'cookie_samesite' => 'Lax']);
$envio = $_SERVER['REQUEST_METHOD'] === 'POST';

if ($ruta === '/' || $ruta === '/tarifas') {
    vista('tarifas', 'Tarifas de la campaña');
}
if ($ruta === '/entrar') {
    pagina_entrar($envio);
}
if ($ruta === '/salir' && $envio) {
    unset($_SESSION['socio']);
    redirigir('/entrar', 'Has cerrado la sesión.');
}

// El resto es solo para socios.
$socio = socio_actual() ?? redirigir('/entrar');
match (true) {
    $ruta === '/entregas' => pagina_entregas($socio),
    $ruta === '/entregas/nueva' => pagina_nueva($socio, $envio),
    (bool) preg_match('#^/entregas/(\d+)$#', $ruta, $partes) => pagina_albaran($socio, (int) $partes[1], $envio),
    $ruta === '/aceite' => pagina_aceite($socio, $envio),
    $ruta === '/liquidacion' => vista('liquidacion', 'Liquidación provisional', ['cuenta' => liquidacion($socio['id'])]),
    $ruta === '/perfil' => pagina_perfil($socio, $envio),
    default => no_encontrado(),
};
