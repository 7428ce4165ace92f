<?php
function db(): PDO
{
    static $db;
    if (!$db) {
        $db = new PDO('sqlite:' . __DIR__ . '/../proby.sqlite');
        $db->setAttribute(PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_ASSOC);
        $db->exec('PRAGMA synchronous = OFF');
        if (!$db->query('SELECT COUNT(*) FROM sqlite_master')->fetchColumn()) {
            $db->exec(file_get_contents(__DIR__ . '/../schema.sql'));
        }
    }
    return $db;
}

function query(string $sql, array $values = []): PDOStatement
{
    $statement = db()->prepare($sql);
    $statement->execute($values);
    return $statement;
}
