<?php

// Tenor dalam bulan => jasa tetap per bulan, dalam persen dari pokok.
const JASA = [6 => 1.0, 12 => 1.25, 24 => 1.5];
const KELIPATAN_PLAFON = 3;

function plafon(int $id): int
{
    return saldo($id) * KELIPATAN_PLAFON;
}

/** Angsuran dibulatkan ke atas ke ratusan rupiah. */
function simulasi(int $pokok, int $tenor): array
{
    $jasa = $pokok * JASA[$tenor] / 100;
    $angsuran = (int) ceil(($pokok / $tenor + $jasa) / 100) * 100;
    return ['jasa' => (int) round($jasa), 'angsuran' => $angsuran, 'total' => $angsuran * $tenor];
}
