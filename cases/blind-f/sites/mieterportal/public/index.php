<?php
$pfad = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if ($pfad === '/stil.css' || $pfad === '/favicon.ico') {
    return false;
}
require __DIR__ . '/../app/db.php';
require __DIR__ . '/../app/haus.php';
require __DIR__ . '/../app/web.php';

set_exception_handler(function (Throwable $fehler) {
    error_log((string) $fehler);
    while (ob_get_level()) {
        ob_end_clean();
    }
    http_response_code(500);
    echo '<h1>Da ist etwas schiefgegangen</h1>';
});
db();
session_save_path(__DIR__ . '/../var');
session_start();
$post = $_SERVER['REQUEST_METHOD'] === 'POST';
$ich = sql('SELECT * FROM mieter WHERE id = ?', [$_SESSION['mieter'] ?? 0])->fetch() ?: null;

if ($pfad === '/anmelden') {
    if ($post) {
        $mieter = sql('SELECT * FROM mieter WHERE email = ?', [strtolower(feld('email'))])->fetch();
        if ($mieter && password_verify(feld('passwort'), $mieter['passwort'])) {
            session_regenerate_id(true);
            $_SESSION['mieter'] = $mieter['id'];
            weiter('/meldungen');
        }
        weiter('/anmelden', 'E-Mail oder Passwort stimmt nicht.');
    }
    seite('anmelden', 'Anmelden');
}
if (!$ich) {
    weiter('/anmelden');
}
if ($pfad === '/abmelden' && $post) {
    $_SESSION = [];
    weiter('/anmelden', 'Bis bald!');
}
if ($pfad === '/' || $pfad === '/meldungen') {
    seite('meldungen', 'Meine Meldungen', ['meldungen' => meldungen($ich['id'])]);
}
if ($pfad === '/meldungen/neu') {
    if (!$post) {
        seite('neu', 'Schaden melden');
    }
    if (feld('betreff') === '' || mb_strlen(feld('text')) < 10) {
        seite('neu', 'Schaden melden', ['hinweis' => 'Bitte einen Betreff und mindestens 10 Zeichen Beschreibung angeben.'], 422);
    }
    sql("INSERT INTO meldungen (mieter_id, betreff, text, status) VALUES (?, ?, ?, 'offen')", [$ich['id'], feld('betreff'), feld('text')]);
    weiter('/meldungen/' . db()->lastInsertId(), 'Die Meldung ist eingegangen.');
}
if (preg_match('#^/meldungen/(\d+)$#', $pfad, $teile) && $meldung = meldung((int) $teile[1], $ich['id'])) {
    seite('meldung', $meldung['betreff'], ['meldung' => $meldung, 'firma' => firma($meldung['firma_id'])]);
}
if ($pfad === '/waschkueche') {
    if ($post && feld('freigeben') !== '') {
        sql('DELETE FROM buchungen WHERE id = ? AND mieter_id = ?', [feld('freigeben'), $ich['id']]);
        weiter($pfad, 'Der Termin ist wieder frei.');
    }
    if ($post) {
        weiter($pfad, buchen($ich['id'], feld('tag'), feld('zeit')));
    }
    seite('waschkueche', 'Waschküche', ['plan' => waschplan()]);
}
if ($pfad === '/nebenkosten') {
    seite('nebenkosten', 'Nebenkosten 2025', abrechnung($ich));
}
if ($pfad === '/profil') {
    if ($post) {
        sql('UPDATE mieter SET telefon = ?, rundbrief = ? WHERE id = ?', [feld('telefon'), (int) isset($_POST['rundbrief']), $ich['id']]);
        weiter($pfad, 'Gespeichert.');
    }
    seite('profil', 'Mein Profil');
}
seite('fehlt', 'Nicht gefunden', [], 404);
