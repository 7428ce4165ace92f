<?php

$sciezka = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if ($sciezka === '/styl.css') {
    return false;
}

require __DIR__ . '/../src/pomocnicze.php';
require __DIR__ . '/../src/rozliczenia.php';
require __DIR__ . '/../src/sprzet.php';
require __DIR__ . '/../src/ogloszenia.php';

$sesje = __DIR__ . '/../baza/sesje';
is_dir($sesje) || mkdir($sesje);
session_start(['save_path' => $sesje, 'cookie_httponly' => true, 'cookie_samesite' => 'Lax']);

$ja = sql('SELECT id, numer, nazwa FROM dzialki WHERE id = ?', [$_SESSION['dzialka'] ?? 0])->fetch();
$post = $_SERVER['REQUEST_METHOD'] === 'POST';
$blad = null;

if (!$ja && !in_array($sciezka, ['/', '/logowanie'], true)) {
    przekieruj('/logowanie');
}

switch ($sciezka) {
    case '/logowanie':
        if ($post) {
            $konto = sql('SELECT id, skrot FROM dzialki WHERE numer = ?', [pole('numer')])->fetch();
            if ($konto && password_verify(pole('haslo'), $konto['skrot'])) {
                session_regenerate_id(true);
                $_SESSION['dzialka'] = $konto['id'];
                przekieruj('/oplaty');
            }
            $blad = 'Błędny numer działki lub hasło.';
        }
        pokaz('logowanie', 'Logowanie');
        break;

    case '/wyloguj':
        if ($post) {
            unset($_SESSION['dzialka']);
        }
        przekieruj('/');

    case '/':
        pokaz('tablica', 'Tablica ogłoszeń', ['lista' => ogloszenia(pole('fraza'), pole('rodzaj'))]);
        break;

    case '/ogloszenia/nowe':
        if ($post && !$blad = dodajOgloszenie($ja['id'], pole('rodzaj'), pole('tytul'), pole('tresc'))) {
            przekieruj('/', 'Ogłoszenie dodane.');
        }
        pokaz('nowe_ogloszenie', 'Nowe ogłoszenie');
        break;

    case '/ogloszenia/usun':
        if ($post) {
            usunOgloszenie($ja['id'], (int) pole('id'));
        }
        przekieruj('/', 'Ogłoszenie usunięte.');

    case '/oplaty':
        if ($post && !$blad = dodajWplate($ja['id'], pole('kwota'))) {
            przekieruj('/oplaty', 'Wpłata zapisana.');
        }
        $oplaty = sql('SELECT * FROM oplaty WHERE dzialka_id = ? ORDER BY id', [$ja['id']])->fetchAll();
        pokaz('oplaty', 'Rozliczenie działki', ['oplaty' => $oplaty, 'saldo' => saldo($ja['id'])]);
        break;

    case '/woda':
        if ($post && !$blad = dodajOdczyt($ja['id'], pole('data'), pole('stan'))) {
            przekieruj('/woda', 'Odczyt zapisany.');
        }
        pokaz('woda', 'Wodomierz', ['odczyty' => odczyty($ja['id'])]);
        break;

    case '/sprzet':
        if ($post && !$blad = zarezerwuj($ja['id'], (int) pole('sprzet'), pole('od'), pole('do'))) {
            przekieruj('/sprzet', 'Rezerwacja przyjęta.');
        }
        pokaz('sprzet', 'Wspólny sprzęt', ['urzadzenia' => sql('SELECT * FROM sprzet')->fetchAll(), 'rezerwacje' => rezerwacje()]);
        break;

    default:
        http_response_code(404);
        echo 'Nie ma takiej strony.';
}
