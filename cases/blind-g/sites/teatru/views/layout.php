<!doctype html>
<html lang="ro">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title><?= e($title) ?> – Teatrul de pe Deal</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="/style.css">
  <script src="/app.js" defer></script>
</head>
<body>
  <header>
    <b>Teatrul de pe Deal</b>
    <nav><a href="/">Program</a> <a href="/cos">Coș (<?= array_sum(array_column($_SESSION['cart'], 'count')) ?>)</a></nav>
  </header>
  <main>
    <h1><?= e($title) ?></h1>
    <?php if ($error) : ?><p role="alert"><?= e($error) ?></p><?php endif ?>
    <?php require __DIR__ . "/$view.php" ?>
  </main>
  <footer>Casa de bilete: marți–duminică, 10–19 · <a href="/regulament">Regulament</a></footer>
</body>
</html>
