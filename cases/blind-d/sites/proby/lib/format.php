<?php
function h(string|int $text): string
{
    return htmlspecialchars((string) $text);
}

function hours(int $n): string
{
    if ($n === 1) {
        return '1 godzina';
    }
    $few = in_array($n % 10, [2, 3, 4]) && !in_array($n % 100, [12, 13, 14]);
    return $n . ($few ? ' godziny' : ' godzin');
}

function span(array $booking): string
{
    return "{$booking['starts']}:00–{$booking['ends']}:00";
}
