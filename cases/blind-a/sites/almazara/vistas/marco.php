<!doctype html>
<html lang="es">
<head>
  <meta charset="utf-8">
  <title><?= e($titulo) ?> · Almazara La Ficticia</title>
  <link rel="stylesheet" href="/estilo.css">
</head>
<body>
  <nav>
    <a href="/tarifas">Tarifas</a>
    <?php if ($socio): ?>
      <a href="/entregas">Mis entregas</a>
      <a href="/aceite">Aceite</a>
      <a href="/liquidacion">Liquidación</a>
      <a href="/perfil">Mis datos</a>
      <form method="post" action="/salir"><span id="socio"><?= e($socio['nombre']) ?></span> <button>Salir</button></form>
    <?php else: ?>
      <a href="/entrar">Acceso de socios</a>
    <?php endif ?>
  </nav>
  <main>
    <h1><?= e($titulo) ?></h1>
    <?php if ($aviso): ?><p role="status"><?= e($aviso) ?></p><?php endif ?>
    <?php if ($errores): ?>
      <div role="alert"><?php foreach ($errores as $error): ?><p><?= e($error) ?></p><?php endforeach ?></div>
    <?php endif ?>
    <?php require __DIR__ . "/$plantilla.php" ?>
  </main>
</body>
</html>
