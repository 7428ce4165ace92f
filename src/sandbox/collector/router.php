<?php
// Stands in for the router script of `php -S`, before which PHP prepends nothing.

require_once __DIR__ . '/collector.php';
if (isset($_SERVER['SCRIPT_FILENAME'])) {
    $_SERVER['SCRIPT_FILENAME'] = str_replace(
        getenv('PROOFLOOP_COLLECTOR') . '/router.php',
        getenv('PROOFLOOP_ROUTER'),
        $_SERVER['SCRIPT_FILENAME']
    );
}
return require realpath(getenv('PROOFLOOP_ROUTER'));
