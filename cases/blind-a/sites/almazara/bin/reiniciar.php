<?php
// Borra la base de datos y la crea de nuevo con los datos de muestra.
require __DIR__ . '/../src/bd.php';

if (is_file(RUTA_BD)) {
    unlink(RUTA_BD);
}
bd();
