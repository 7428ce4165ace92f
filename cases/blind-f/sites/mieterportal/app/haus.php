<?php
const TAGE = ['Montag', 'Dienstag', 'Mittwoch', 'Donnerstag', 'Freitag', 'Samstag'];
const ZEITEN = ['08–12', '12–16', '16–20'];
const HOECHSTENS = 2;
const HAUSFLAECHE = 400;
// Jahreskosten des ganzen Hauses in Cent.
const KOSTEN = ['Heizung' => 560000, 'Wasser' => 210000, 'Müllabfuhr' => 90000, 'Hausreinigung' => 120000];

function meldungen(int $mieter): array
{
    return sql('SELECT * FROM meldungen WHERE mieter_id = ? ORDER BY id DESC', [$mieter])->fetchAll();
}

function meldung(int $id, int $mieter): ?array
{
    return sql('SELECT * FROM meldungen WHERE id = ? AND mieter_id = ?', [$id, $mieter])->fetch() ?: null;
}

function firma(?int $id): ?array
{
    return sql('SELECT * FROM firmen WHERE id = ?', [$id])->fetch() ?: null;
}

function waschplan(): array
{
    $plan = [];
    foreach (sql('SELECT * FROM buchungen') as $buchung) {
        $plan[$buchung['tag']][$buchung['zeit']] = $buchung;
    }
    return $plan;
}

function buchen(int $mieter, string $tag, string $zeit): string
{
    if (!in_array($tag, TAGE) || !in_array($zeit, ZEITEN) || isset(waschplan()[$tag][$zeit])) {
        return 'Dieser Termin ist nicht frei.';
    }
    if (sql('SELECT COUNT(*) FROM buchungen WHERE mieter_id = ?', [$mieter])->fetchColumn() >= HOECHSTENS) {
        return 'Mehr als ' . HOECHSTENS . ' Termine pro Woche sind nicht möglich.';
    }
    sql('INSERT INTO buchungen (mieter_id, tag, zeit) VALUES (?, ?, ?)', [$mieter, $tag, $zeit]);
    return "Gebucht: $tag, $zeit Uhr.";
}

function abrechnung(array $mieter): array
{
    $posten = [];
    foreach (KOSTEN as $art => $betrag) {
        $posten[$art] = (int) round($betrag * $mieter['flaeche'] / HAUSFLAECHE * $mieter['monate'] / 12);
    }
    $gezahlt = $mieter['abschlag'] * $mieter['monate'];
    return ['posten' => $posten, 'gezahlt' => $gezahlt, 'saldo' => array_sum($posten) - $gezahlt];
}
