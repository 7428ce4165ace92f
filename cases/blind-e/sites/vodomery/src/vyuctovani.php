<?php
const VODNE_STOCNE = 120; // Kč za m³
const OHREV = 200; // Kč za m³
const SPRAVA_ZA_OSOBU = 50; // Kč za rok

function vyuctovani(array $byt): ?array
{
    $letos = odecet($byt['id'], ROK);
    if (!$letos) {
        return null;
    }
    $loni = odecet($byt['id'], ROK - 1) ?? ['studena' => 0, 'tepla' => 0];
    $studena = $letos['studena'] - $loni['studena'];
    $tepla = $letos['tepla'] - $loni['tepla'];
    $polozky = [
        'Vodné a stočné' => (int) round(($studena + $tepla) / 1000 * VODNE_STOCNE),
        'Ohřev' => (int) round($tepla / 1000 * OHREV),
        'Správa' => $byt['osob'] * SPRAVA_ZA_OSOBU,
    ];
    $zalohy = $byt['zaloha'] * 12;
    return ['polozky' => $polozky, 'zalohy' => $zalohy, 'rozdil' => $zalohy - array_sum($polozky)];
}

function vysledek(int $rozdil): string
{
    if ($rozdil === 0) {
        return 'Vyrovnáno';
    }
    return ($rozdil > 0 ? 'Přeplatek ' : 'Nedoplatek ') . koruny(abs($rozdil));
}

function vyuctovani_csv(): string
{
    $radky = ['byt;rodina;rozdil'];
    foreach (dotaz('SELECT * FROM byty ORDER BY id') as $byt) {
        $radky[] = implode(';', [$byt['id'], $byt['rodina'], vyuctovani($byt)['rozdil'] ?? '']);
    }
    return implode("\n", $radky) . "\n";
}
