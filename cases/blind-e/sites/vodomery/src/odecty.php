<?php
const VODOMERY = ['studena' => 'Studená voda', 'tepla' => 'Teplá voda'];

function prehled_bytu(string $vchod, bool $jenChybejici): array
{
    $sql = 'SELECT b.*, o.studena, o.tepla FROM byty b
        LEFT JOIN odecty o ON o.byt_id = b.id AND o.rok = :rok
        WHERE 1 = 1';
    $parametry = ['rok' => ROK];
    if ($vchod !== '') {
        $sql .= ' AND b.vchod = :vchod';
        $parametry['vchod'] = $vchod;
    }
    if ($jenChybejici) {
        $sql .= ' AND o.id IS NULL';
    }
    return dotaz("$sql ORDER BY b.id", $parametry);
}

function najdi_byt(int $id): ?array
{
    return dotaz('SELECT * FROM byty WHERE id = ?', [$id])[0] ?? null;
}

function historie(int $byt): array
{
    return dotaz('SELECT * FROM odecty WHERE byt_id = ? ORDER BY rok DESC', [$byt]);
}

function odecet(int $byt, int $rok): ?array
{
    return dotaz('SELECT * FROM odecty WHERE byt_id = ? AND rok = ?', [$byt, $rok])[0] ?? null;
}

/** Uloží letošní odečet a vrátí seznam chyb. */
function uloz_odecet(int $byt, array $formular): array
{
    $loni = odecet($byt, ROK - 1);
    $chyby = $stavy = [];
    foreach (VODOMERY as $druh => $nazev) {
        $stavy[$druh] = na_litry($formular[$druh] ?? '');
        if ($stavy[$druh] === null) {
            $chyby[] = "$nazev: zadejte číslo, nejvýše na tři desetinná místa.";
        } elseif ($loni && $stavy[$druh] < $loni[$druh]) {
            $chyby[] = "$nazev: stav je nižší než loni.";
        }
    }
    if (!$chyby) {
        dotaz(
            'INSERT OR REPLACE INTO odecty (byt_id, rok, studena, tepla) VALUES (?, ?, ?, ?)',
            [$byt, ROK, $stavy['studena'], $stavy['tepla']]
        );
    }
    return $chyby;
}
