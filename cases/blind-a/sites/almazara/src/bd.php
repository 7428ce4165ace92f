<?php
const CARPETA_VAR = __DIR__ . '/../var';
const RUTA_BD = CARPETA_VAR . '/almazara.sqlite';

function bd(): PDO
{
    static $pdo;
    if ($pdo) {
        return $pdo;
    }
    is_dir(CARPETA_VAR) || mkdir(CARPETA_VAR);
    $nueva = !is_file(RUTA_BD);
    $pdo = new PDO('sqlite:' . RUTA_BD, options: [PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC]);
    $pdo->exec('PRAGMA synchronous = OFF');
    if ($nueva) {
        $pdo->exec(file_get_contents(__DIR__ . '/../esquema.sql'));
        foreach ($pdo->query('SELECT id, clave FROM socios')->fetchAll() as $socio) {
            $resumen = password_hash($socio['clave'], PASSWORD_BCRYPT, ['cost' => 4]);
            consulta('UPDATE socios SET clave = ? WHERE id = ?', [$resumen, $socio['id']]);
        }
    }
    return $pdo;
}

function consulta(string $sql, array $valores = []): PDOStatement
{
    $sentencia = bd()->prepare($sql);
    $sentencia->execute($valores);
    return $sentencia;
}
