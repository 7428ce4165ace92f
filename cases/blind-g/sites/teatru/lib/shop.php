<?php

const MAX_TICKETS = 6;
const ORDERS = __DIR__ . '/../orders.json';
const TARIFFS = ['intreg' => 'Întreg', 'redus' => 'Redus'];
const SHOWS = [
    1 => ['title' => 'Farul din câmpie', 'genre' => 'Dramă', 'date' => '2031-03-14 19:00', 'price' => 60, 'seats' => 80],
    2 => ['title' => 'Nuntă cu împrumut', 'genre' => 'Comedie', 'date' => '2031-03-08 19:30', 'price' => 45, 'seats' => 120],
    3 => ['title' => 'Ariciul călător', 'genre' => 'Copii', 'date' => '2031-04-02 11:00', 'price' => 25, 'seats' => 3],
    4 => ['title' => 'Vecinii de la patru', 'genre' => 'Comedie', 'date' => '2031-03-21 19:00', 'price' => 50, 'seats' => 0],
    5 => ['title' => 'Ultimul tramvai', 'genre' => 'Dramă', 'date' => '2031-04-11 18:00', 'price' => 70, 'seats' => 40],
];

function e(string $text): string
{
    return htmlspecialchars($text);
}

function lei(float $amount): string
{
    return number_format($amount, 2, ',', '.') . ' lei';
}

function showDate(array $show): string
{
    return date('d.m.Y, H:i', strtotime($show['date']));
}

function programme(string $genre): array
{
    $shows = array_filter(SHOWS, fn ($show) => $genre === '' || $show['genre'] === $genre);
    uasort($shows, fn ($a, $b) => $a['date'] <=> $b['date']);
    return $shows;
}

function orders(): array
{
    return is_file(ORDERS) ? json_decode(file_get_contents(ORDERS), true) : [];
}

function ticketsFor(int $id, array $lines): int
{
    return array_sum(array_column(array_filter($lines, fn ($line) => $line['show'] === $id), 'count'));
}

function seatsLeft(int $id): int
{
    return SHOWS[$id]['seats'] - ticketsFor($id, array_merge(...array_column(orders(), 'lines')));
}

function linePrice(array $line): float
{
    return SHOWS[$line['show']]['price'] * ($line['tariff'] === 'redus' ? 0.5 : 1) * $line['count'];
}

function total(array $lines, bool $promo): float
{
    return array_sum(array_map('linePrice', $lines)) * ($promo ? 0.9 : 1);
}

function addTickets(int $id, string $tariff, int $count): string
{
    $wanted = $count + ticketsFor($id, $_SESSION['cart']);
    if ($count < 1 || !isset(TARIFFS[$tariff])) {
        return 'Alegeți cel puțin un bilet.';
    }
    if ($wanted > MAX_TICKETS) {
        return 'Puteți rezerva cel mult ' . MAX_TICKETS . ' bilete la un spectacol.';
    }
    if ($wanted > seatsLeft($id)) {
        return 'Nu mai sunt atâtea locuri libere.';
    }
    $_SESSION['cart'][] = ['show' => $id, 'tariff' => $tariff, 'count' => $count];
    return '';
}

function placeOrder(string $email): string
{
    $orders = orders();
    $code = 'R' . (1001 + count($orders));
    $orders[$code] = ['email' => $email, 'lines' => $_SESSION['cart'], 'promo' => $_SESSION['promo']];
    file_put_contents(ORDERS, json_encode($orders), LOCK_EX);
    $_SESSION['cart'] = [];
    $_SESSION['promo'] = false;
    return $code;
}
