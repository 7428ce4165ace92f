<?php
const MISTA = ['sklep' => 'Sklep', 'stoupacka' => 'Stoupačka', 'pradelna' => 'Prádelna', 'kotelna' => 'Kotelna', 'dvur' => 'Dvůr'];

function otevrene_zavady(): array
{
    return dotaz('SELECT * FROM zavady WHERE vyresena = 0 ORDER BY nalehava DESC, id DESC');
}

function nahlas_zavadu(array $formular): array
{
    $misto = $formular['misto'] ?? '';
    $popis = trim($formular['popis'] ?? '');
    $chyby = [];
    if (!isset(MISTA[$misto])) {
        $chyby[] = 'Vyberte místo závady.';
    }
    if (mb_strlen($popis) < 5) {
        $chyby[] = 'Popište závadu alespoň pěti znaky.';
    }
    if (!$chyby) {
        dotaz('INSERT INTO zavady (misto, popis, nalehava) VALUES (?, ?, ?)', [$misto, $popis, (int) isset($formular['nalehava'])]);
    }
    return $chyby;
}

function vyres_zavadu(int $id): void
{
    dotaz('UPDATE zavady SET vyresena = 1 WHERE id = ?', [$id]);
}
