<?php
// Reglas de la campaña 2030/31.
const INICIO_CAMPANA = '2030-10-15';
const FIN_CAMPANA = '2031-02-28';
const NETO_MAXIMO = 8000;
const MERMA_SUELO = 0.15;
const RETENCION = 0.02;
const LITROS_GARRAFA = 5;
const PRECIO_GARRAFA = 3000;
const POR_PAGINA = 3;

function variedades(): array
{
    return array_column(consulta('SELECT * FROM variedades')->fetchAll(), null, 'codigo');
}

function parcelas_de(int $socioId): array
{
    return consulta('SELECT id, nombre FROM parcelas WHERE socio_id = ?', [$socioId])->fetchAll(PDO::FETCH_KEY_PAIR);
}

/** Las entregas de un socio, de la más reciente a la más antigua, por número de albarán. */
function entregas_de(int $socioId): array
{
    $filas = consulta(
        'SELECT e.*, p.nombre AS parcela, v.nombre AS nombre_variedad, v.precio FROM entregas e
         JOIN parcelas p ON p.id = e.parcela_id JOIN variedades v ON v.codigo = e.variedad
         WHERE e.socio_id = ? ORDER BY e.fecha DESC, e.id DESC',
        [$socioId]
    )->fetchAll();
    return array_column($filas, null, 'id');
}

function importe(array $entrega): int
{
    $aceite = $entrega['neto'] * $entrega['rendimiento'] / 100;
    return (int) round($aceite * $entrega['precio'] * ($entrega['suelo'] ? 1 - MERMA_SUELO : 1));
}

function anular_entrega(int $id, int $socioId): bool
{
    $sql = "UPDATE entregas SET estado = 'anulada' WHERE id = ? AND socio_id = ? AND estado = 'pendiente'";
    return consulta($sql, [$id, $socioId])->rowCount() > 0;
}

function garrafas_retiradas(int $socioId): int
{
    return (int) consulta('SELECT SUM(garrafas) FROM retiradas WHERE socio_id = ?', [$socioId])->fetchColumn();
}

function litros_disponibles(array $socio): int
{
    return $socio['cupo_litros'] - garrafas_retiradas($socio['id']) * LITROS_GARRAFA;
}

function liquidacion(int $socioId): array
{
    $validas = array_filter(entregas_de($socioId), fn ($e) => $e['estado'] !== 'anulada');
    $kilos = array_sum(array_column($validas, 'neto'));
    $bruto = array_sum(array_map('importe', $validas));
    $retencion = (int) round($bruto * RETENCION);
    $aceite = garrafas_retiradas($socioId) * PRECIO_GARRAFA;
    return compact('kilos', 'bruto', 'retencion', 'aceite') + ['total' => $bruto - $retencion - $aceite];
}
