<?php

const NAJWIECEJ_DNI = 5;

function rezerwacje(): array
{
    return sql('SELECT r.*, s.nazwa, d.numer FROM rezerwacje r
        JOIN sprzet s ON s.id = r.sprzet_id JOIN dzialki d ON d.id = r.dzialka_id
        ORDER BY r.poczatek')->fetchAll();
}

function zarezerwuj(int $dzialka, int $sprzet, string $od, string $do): ?string
{
    $stawka = sql('SELECT stawka FROM sprzet WHERE id = ?', [$sprzet])->fetchColumn();
    if (!$stawka) {
        return 'Wybierz urządzenie.';
    }
    if (!poprawnaData($od) || !poprawnaData($do) || $do < $od) {
        return 'Podaj poprawny termin.';
    }
    // Liczy się zarówno dzień odbioru, jak i dzień zwrotu.
    $dni = date_diff(date_create($od), date_create($do))->days + 1;
    if ($dni > NAJWIECEJ_DNI) {
        return 'Sprzęt można wypożyczyć najwyżej na ' . NAJWIECEJ_DNI . ' dni.';
    }
    $kolizje = sql('SELECT COUNT(*) FROM rezerwacje WHERE sprzet_id = ? AND poczatek <= ? AND koniec >= ?', [$sprzet, $do, $od]);
    if ($kolizje->fetchColumn() > 0) {
        return 'Ten termin jest już zajęty.';
    }
    sql('INSERT INTO rezerwacje (sprzet_id, dzialka_id, poczatek, koniec, koszt) VALUES (?, ?, ?, ?, ?)',
        [$sprzet, $dzialka, $od, $do, $dni * $stawka]);
    return null;
}
