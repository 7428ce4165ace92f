<?php
const OPENS = 8;
const CLOSES = 23;
const EVENING = 17;
const WITH_ROOM = 'SELECT b.*, r.name AS room, r.day_rate, r.evening_rate FROM bookings b JOIN rooms r ON r.id = b.room_id';

function bookings_on(string $day): array
{
    return query(WITH_ROOM . ' WHERE day = ? ORDER BY starts, room', [$day])->fetchAll();
}

function find_booking(int $id): array|false
{
    return query(WITH_ROOM . ' WHERE b.id = ?', [$id])->fetch();
}

function is_taken(array $form): bool
{
    $sql = 'SELECT 1 FROM bookings WHERE room_id = ? AND day = ? AND starts < ? AND ends > ?';
    return (bool) query($sql, [$form['room_id'], $form['day'], $form['ends'], $form['starts']])->fetch();
}

function booking_error(array $form): ?string
{
    if ($form['band'] === '') {
        return 'Podaj nazwę zespołu.';
    }
    if (!preg_match('/^\d{4}-\d\d-\d\d$/', $form['day'])) {
        return 'Wybierz dzień.';
    }
    if ($form['starts'] < OPENS || $form['ends'] > CLOSES || $form['starts'] >= $form['ends']) {
        return 'Wybierz godziny między 8:00 a 23:00.';
    }
    if (!preg_match('/^\d{4}$/', $form['pin'])) {
        return 'PIN musi mieć cztery cyfry.';
    }
    return is_taken($form) ? 'Sala jest wtedy zajęta.' : null;
}

function create_booking(array $form): int
{
    query('INSERT INTO bookings (room_id, band, day, starts, ends, pin) VALUES (:room_id, :band, :day, :starts, :ends, :pin)', $form);
    return (int) db()->lastInsertId();
}

function price(array $booking): int
{
    $total = 0;
    for ($hour = $booking['starts']; $hour < $booking['ends']; $hour++) {
        $total += $hour >= EVENING ? $booking['evening_rate'] : $booking['day_rate'];
    }
    return $total;
}
