<?php
function pagina_entrar(bool $envio): never
{
    if ($envio) {
        $socio = consulta('SELECT * FROM socios WHERE usuario = ?', [campo('usuario')])->fetch();
        if ($socio && password_verify(campo('clave'), $socio['clave'])) {
            session_regenerate_id(true);
            $_SESSION['socio'] = $socio['id'];
            redirigir('/entregas');
        }
    }
    vista('entrar', 'Acceso de socios', [], $envio ? ['El usuario o la clave no son correctos.'] : []);
}

function pagina_entregas(array $socio): never
{
    $filtro = (string) ($_GET['variedad'] ?? '');
    $todas = array_filter(entregas_de($socio['id']), fn ($e) => $filtro === '' || $e['variedad'] === $filtro);
    $paginas = max(1, (int) ceil(count($todas) / POR_PAGINA));
    $pagina = min($paginas, max(1, (int) ($_GET['pagina'] ?? 1)));
    $entregas = array_slice($todas, ($pagina - 1) * POR_PAGINA, POR_PAGINA);
    vista('entregas', 'Mis entregas', compact('entregas', 'filtro', 'pagina', 'paginas'));
}

function pagina_nueva(array $socio, bool $envio): never
{
    $parcelas = parcelas_de($socio['id']);
    $errores = [];
    if ($envio) {
        $bruto = decimal(campo('bruto'));
        $tara = decimal(campo('tara'));
        $rendimiento = decimal(campo('rendimiento'));
        if (!isset($parcelas[campo('parcela')], variedades()[campo('variedad')])) {
            $errores[] = 'Elige una parcela y una variedad.';
        }
        if (campo('fecha') < INICIO_CAMPANA || campo('fecha') > FIN_CAMPANA) {
            $errores[] = 'La fecha queda fuera de la campaña.';
        }
        if ($bruto === null || $tara === null || $tara < 0 || $bruto <= $tara) {
            $errores[] = 'El peso bruto debe ser un número mayor que la tara.';
        } elseif ($bruto - $tara > NETO_MAXIMO) {
            $errores[] = 'La tolva no admite más de 8.000 kg por entrega.';
        }
        if ($rendimiento === null || $rendimiento < 8 || $rendimiento > 35) {
            $errores[] = 'El rendimiento debe estar entre 8 y 35.';
        }
        if (!$errores) {
            consulta(
                'INSERT INTO entregas (socio_id, parcela_id, variedad, fecha, neto, rendimiento, suelo) VALUES (?, ?, ?, ?, ?, ?, ?)',
                [$socio['id'], campo('parcela'), campo('variedad'), campo('fecha'), $bruto - $tara, $rendimiento, (int) isset($_POST['suelo'])]
            );
            redirigir('/entregas/' . bd()->lastInsertId(), 'Entrega registrada.');
        }
    }
    vista('nueva', 'Nueva entrega', compact('parcelas'), $errores);
}

function pagina_albaran(array $socio, int $id, bool $envio): never
{
    $entrega = entregas_de($socio['id'])[$id] ?? no_encontrado();
    $errores = [];
    if ($envio) {
        if (anular_entrega($id, $socio['id'])) {
            redirigir("/entregas/$id", 'Entrega anulada.');
        }
        $errores[] = 'Solo se pueden anular las entregas pendientes.';
    }
    vista('albaran', "Albarán $id", compact('entrega'), $errores);
}

function pagina_aceite(array $socio, bool $envio): never
{
    $disponibles = litros_disponibles($socio);
    $errores = [];
    if ($envio) {
        $garrafas = filter_var(campo('garrafas'), FILTER_VALIDATE_INT);
        if ($garrafas === false || $garrafas < 1) {
            $errores[] = 'Indica un número entero de garrafas.';
        } elseif ($garrafas * LITROS_GARRAFA > $disponibles) {
            $errores[] = 'Esa cantidad supera tu cupo.';
        } else {
            consulta('INSERT INTO retiradas (socio_id, garrafas) VALUES (?, ?)', [$socio['id'], $garrafas]);
            redirigir('/aceite', 'Retirada anotada.');
        }
    }
    vista('aceite', 'Aceite para casa', compact('disponibles'), $errores);
}

function pagina_perfil(array $socio, bool $envio): never
{
    $ficha = $socio;
    $errores = [];
    if ($envio) {
        $ficha = [
            'telefono' => str_replace(' ', '', campo('telefono')),
            'avisos' => (int) isset($_POST['avisos']),
            'cobro' => campo('cobro') === 'cheque' ? 'cheque' : 'transferencia',
        ];
        if (preg_match('/^[6-9]\d{8}$/', $ficha['telefono'])) {
            consulta('UPDATE socios SET telefono = :telefono, avisos = :avisos, cobro = :cobro WHERE id = :id', $ficha + ['id' => $socio['id']]);
            redirigir('/perfil', 'Datos guardados.');
        }
        $errores[] = 'El teléfono debe tener nueve cifras.';
    }
    vista('perfil', 'Mis datos', compact('ficha'), $errores);
}
