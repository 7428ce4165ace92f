<!doctype html>
<html lang="cs">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title><?= h($titulek) ?> | SVJ Lipová</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="/styl.css">
</head>
<body>
  <nav><strong>SVJ Lipová</strong> <a href="/">Odečty</a> <a href="/zavady">Závady</a></nav>
  <main>
    <h1><?= h($titulek) ?></h1>
    <?php if ($zprava): ?><p role="status"><?= h($zprava) ?></p><?php endif ?>
    <?php if ($chyby): ?>
      <div role="alert"><?php foreach ($chyby as $chyba): ?><p><?= h($chyba) ?></p><?php endforeach ?></div>
    <?php endif ?>
    <?php require __DIR__ . "/$sablona.php" ?>
  </main>
  <footer>Odečty přijímáme do 15. ledna.</footer>
</body>
</html>
