<?php
require __DIR__ . '/lib/db.php';
require __DIR__ . '/lib/bookings.php';
require __DIR__ . '/lib/format.php';

function page(string $view, array $data = [], int $status = 200): never
{
    http_response_code($status);
    extract($data);
    require __DIR__ . '/views/layout.php';
    exit;
}

function redirect(string $to): never
{
    header("Location: $to", true, 303);
    exit;
}

$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
$posted = $_SERVER['REQUEST_METHOD'] === 'POST';

if ($path === '/') {
    $day = $_GET['dzien'] ?? query('SELECT MIN(day) FROM bookings')->fetchColumn() ?? date('Y-m-d');
    page('day', ['day' => $day, 'bookings' => bookings_on($day)]);
}

if ($path === '/nowa') {
    $form = [
        'band' => trim($_POST['band'] ?? ''),
        'room_id' => (int) ($_POST['room_id'] ?? 1),
        'day' => $_POST['day'] ?? $_GET['dzien'] ?? '',
        'starts' => (int) ($_POST['starts'] ?? 10),
        'ends' => (int) ($_POST['ends'] ?? 12),
        'pin' => trim($_POST['pin'] ?? ''),
    ];
    $error = $posted ? booking_error($form) : null;
    if ($posted && !$error) {
        redirect('/rezerwacja/' . create_booking($form));
    }
    page('form', ['form' => $form, 'error' => $error, 'rooms' => query('SELECT * FROM rooms')->fetchAll()]);
}

if (preg_match('#^/rezerwacja/(\d+)$#', $path, $match) && $booking = find_booking((int) $match[1])) {
    $error = null;
    if ($posted) {
        if (trim($_POST['pin'] ?? '') === $booking['pin']) {
            query('DELETE FROM bookings WHERE id = ?', [$booking['id']]);
            redirect('/?odwolano=1&dzien=' . $booking['day']);
        }
        $error = 'Nieprawidłowy PIN.';
    }
    page('booking', ['booking' => $booking, 'error' => $error]);
}

page('missing', [], 404);
