<?php
function h(mixed $text): string
{
    return htmlspecialchars((string) $text);
}

function kubiky(int $litry): string
{
    return number_format($litry / 1000, 3, ',', ' ') . ' m³';
}

function koruny(int $castka): string
{
    return number_format($castka, 0, ',', ' ') . ' Kč';
}

/** Převede opsaný stav v m³ na litry. Vrací null, pokud to není číslo. */
function na_litry(string $text): ?int
{
    $cislo = str_replace([' ', ','], ['', '.'], $text);
    if (!preg_match('/^\d+(\.\d{1,3})?$/', $cislo)) {
        return null;
    }
    return (int) round((float) $cislo * 1000);
}
