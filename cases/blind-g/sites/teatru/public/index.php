<?php

require __DIR__ . '/../lib/shop.php';

$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if (preg_match('/\.(css|js)$/', $path)) {
    return false;
}
session_save_path(dirname(__DIR__));
session_start();
$_SESSION += ['cart' => [], 'promo' => false, 'mine' => []];
$post = $_SERVER['REQUEST_METHOD'] === 'POST';

function render(string $view, string $title, array $data = [], string $error = ''): never
{
    extract($data);
    require __DIR__ . '/../views/layout.php';
    exit;
}

function redirect(string $to): never
{
    header("Location: $to", true, 303);
    exit;
}

if ($path === '/') {
    render('programme', 'Program', ['shows' => programme($_GET['gen'] ?? '')]);
}
if (preg_match('#^/spectacol/(\d+)$#', $path, $match) && isset(SHOWS[$match[1]])) {
    $id = (int) $match[1];
    $error = $post ? addTickets($id, $_POST['tariff'] ?? '', (int) ($_POST['count'] ?? 0)) : '';
    if ($post && !$error) {
        redirect('/cos');
    }
    render('show', SHOWS[$id]['title'], ['id' => $id, 'show' => SHOWS[$id]], $error);
}
if ($path === '/cos/sterge' && $post) {
    array_splice($_SESSION['cart'], (int) $_POST['line'], 1);
    redirect('/cos');
}
if ($path === '/cos') {
    if ($post) {
        $_SESSION['promo'] = strtoupper(trim($_POST['promo'] ?? '')) === 'STAGIUNE';
    }
    render('cart', 'Coșul meu', [], $post && !$_SESSION['promo'] ? 'Codul nu este valabil.' : '');
}
if ($path === '/rezervare') {
    if (!$_SESSION['cart']) {
        redirect('/cos');
    }
    $email = trim($_POST['email'] ?? '');
    $error = match (true) {
        !$post => '',
        !filter_var($email, FILTER_VALIDATE_EMAIL) => 'Adresa de e-mail nu este validă.',
        empty($_POST['terms']) => 'Trebuie să acceptați regulamentul.',
        default => '',
    };
    if ($post && !$error) {
        $_SESSION['mine'][] = $code = placeOrder($email);
        redirect("/rezervare/$code");
    }
    render('checkout', 'Finalizare', ['email' => $email], $error);
}
if (preg_match('#^/rezervare/(R\d+)$#', $path, $match) && in_array($match[1], $_SESSION['mine']) && isset(orders()[$match[1]])) {
    render('order', "Rezervarea $match[1]", ['order' => orders()[$match[1]]]);
}
if ($path === '/regulament') {
    render('terms', 'Regulament');
}
http_response_code(404);
render('missing', 'Pagina nu există');
