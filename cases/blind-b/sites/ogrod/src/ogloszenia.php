<?php

const RODZAJE = ['oddam' => 'Oddam', 'sprzedam' => 'Sprzedam', 'szukam' => 'Szukam'];

function ogloszenia(string $fraza, string $rodzaj): array
{
    $warunki = ['1 = 1'];
    $parametry = [];
    if ($fraza !== '') {
        $warunki[] = '(o.tytul LIKE :fraza OR o.tresc LIKE :fraza)';
        $parametry['fraza'] = "%$fraza%";
    }
    if ($rodzaj !== '') {
        $warunki[] = 'o.rodzaj = :rodzaj';
        $parametry['rodzaj'] = $rodzaj;
    }
    return sql('SELECT o.*, d.numer FROM ogloszenia o JOIN dzialki d ON d.id = o.dzialka_id
        WHERE ' . implode(' AND ', $warunki) . ' ORDER BY o.id DESC', $parametry)->fetchAll();
}

function dodajOgloszenie(int $dzialka, string $rodzaj, string $tytul, string $tresc): ?string
{
    if (!isset(RODZAJE[$rodzaj])) {
        return 'Wybierz rodzaj ogłoszenia.';
    }
    if (mb_strlen($tytul) < 3 || mb_strlen($tytul) > 40) {
        return 'Tytuł musi mieć od 3 do 40 znaków.';
    }
    sql('INSERT INTO ogloszenia (dzialka_id, rodzaj, tytul, tresc) VALUES (?, ?, ?, ?)', [$dzialka, $rodzaj, $tytul, $tresc]);
    return null;
}

function usunOgloszenie(int $dzialka, int $id): void
{
    sql('DELETE FROM ogloszenia WHERE id = ? AND dzialka_id = ?', [$id, $dzialka]);
}
