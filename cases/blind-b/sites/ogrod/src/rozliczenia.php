<?php

const CENA_WODY = 650;
const NAJWIEKSZE_ZUZYCIE = 200;

function saldo(int $dzialka): int
{
    $naliczono = sql('SELECT SUM(kwota) FROM oplaty WHERE dzialka_id = ?', [$dzialka])->fetchColumn();
    $wplacono = sql('SELECT SUM(kwota) FROM wplaty WHERE dzialka_id = ?', [$dzialka])->fetchColumn();
    return (int) $naliczono - (int) $wplacono;
}

/** Zwraca opis błędu albo null, tak jak pozostałe funkcje zapisujące. */
function dodajWplate(int $dzialka, string $tekst): ?string
{
    if (!preg_match('/^\d{1,5}([.,]\d{1,2})?$/', $tekst)) {
        return 'Podaj kwotę w złotych.';
    }
    $kwota = (int) round((float) str_replace(',', '.', $tekst) * 100);
    if ($kwota < 1 || $kwota > saldo($dzialka)) {
        return 'Kwota musi być dodatnia i nie większa niż zaległość.';
    }
    sql('INSERT INTO wplaty (dzialka_id, kwota) VALUES (?, ?)', [$dzialka, $kwota]);
    return null;
}

function odczyty(int $dzialka): array
{
    return sql('SELECT data, stan FROM odczyty WHERE dzialka_id = ? ORDER BY data DESC', [$dzialka])->fetchAll();
}

function dodajOdczyt(int $dzialka, string $data, string $stan): ?string
{
    $poprzedni = odczyty($dzialka)[0] ?? ['data' => '', 'stan' => 0];
    if (!poprawnaData($data) || $data <= $poprzedni['data']) {
        return 'Data musi być późniejsza niż data ostatniego odczytu.';
    }
    if (!ctype_digit($stan)) {
        return 'Stan licznika to liczba całkowita.';
    }
    $zuzycie = (int) $stan - $poprzedni['stan'];
    if ($zuzycie < 0 || $zuzycie > NAJWIEKSZE_ZUZYCIE) {
        return 'Stan nie pasuje do ostatniego odczytu.';
    }
    sql('INSERT INTO odczyty (dzialka_id, data, stan) VALUES (?, ?, ?)', [$dzialka, $data, $stan]);
    if ($zuzycie > 0) {
        sql('INSERT INTO oplaty (dzialka_id, tytul, kwota) VALUES (?, ?, ?)', [$dzialka, "Woda do $data", $zuzycie * CENA_WODY]);
    }
    return null;
}
