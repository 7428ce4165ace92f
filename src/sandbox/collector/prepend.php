<?php
// PHP runs this before each script, in place of the app's own `auto_prepend_file`.

require_once __DIR__ . '/collector.php';
if (get_cfg_var('proofloop.own_prepend_file')) {
    require get_cfg_var('proofloop.own_prepend_file');
}
