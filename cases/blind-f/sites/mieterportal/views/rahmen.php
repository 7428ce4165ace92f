<!doctype html>
<html lang="de">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title><?= h($titel) ?> – Lindenhof</title>
  <link rel="stylesheet" href="/stil.css">
</head>
<body>
<header>
  <strong>Mieterportal Lindenhof</strong>
  <?php if ($ich): ?>
    <nav>
      <a href="/meldungen">Meldungen</a> <a href="/waschkueche">Waschküche</a>
      <a href="/nebenkosten">Nebenkosten</a> <a href="/profil">Profil</a>
    </nav>
    <form method="post" action="/abmelden"><?= h($ich['name']) ?> <button>Abmelden</button></form>
  <?php endif ?>
</header>
<main>
  <h1><?= h($titel) ?></h1>
  <?php if ($hinweis): ?><p role="status"><?= h($hinweis) ?></p><?php endif ?>
  <?= $inhalt ?>
</main>
</body>
</html>
