<!doctype html>
<html lang="pl">
<head>
  <meta charset="utf-8">
  <title>Sale prób Pogłos</title>
  <style>
    body { font-family: sans-serif; max-width: 44rem; margin: 2rem auto; }
    form p label { display: inline-block; width: 9rem; }
    td, th { padding: .3rem .8rem; text-align: left; }
    [role=alert] { color: #a00; }
  </style>
</head>
<body>
  <nav><a href="/">Grafik</a> · <a href="/nowa">Nowa rezerwacja</a></nav>
  <main>
    <?php if (!empty($error)): ?><p role="alert"><?= h($error) ?></p><?php endif ?>
    <?php require __DIR__ . "/$view.php" ?>
  </main>
  <footer>Czynne codziennie od 8:00 do 23:00.</footer>
</body>
</html>
