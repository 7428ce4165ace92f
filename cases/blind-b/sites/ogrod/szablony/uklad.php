<!doctype html>
<html lang="pl">
<head>
  <meta charset="utf-8">
  <title><?= e($naglowek) ?> – ROD Przykładowy</title>
  <link rel="stylesheet" href="/styl.css">
</head>
<body>
<nav>
  <b>ROD Przykładowy</b>
  <a href="/">Tablica</a>
  <?php if ($ja): ?>
    <a href="/oplaty">Opłaty</a> <a href="/woda">Woda</a> <a href="/sprzet">Sprzęt</a>
    <form method="post" action="/wyloguj"><?= e($ja['nazwa']) ?> <button>Wyloguj</button></form>
  <?php else: ?>
    <a href="/logowanie">Dla działkowców</a>
  <?php endif ?>
</nav>
<main>
  <h1><?= e($naglowek) ?></h1>
  <?php if ($komunikat): ?><p role="status"><?= e($komunikat) ?></p><?php endif ?>
  <?php if ($blad): ?><p role="alert"><?= e($blad) ?></p><?php endif ?>
  <?php require __DIR__ . "/$szablon.php" ?>
</main>
</body>
</html>
