<?php
require __DIR__ . '/../app/db.php';
befuellen(db());
