<p>Ostatni stan: <strong id="ostatni"><?= $odczyty[0]['stan'] ?? 0 ?> m³</strong>. Cena: <?= zl(CENA_WODY) ?> za m³.</p>
<form method="post">
  <label>Data odczytu <input type="date" name="data" value="<?= e(pole('data')) ?>"></label>
  <label>Stan licznika <input name="stan" inputmode="numeric" value="<?= e(pole('stan')) ?>"></label>
  <button>Zapisz odczyt</button>
</form>
<table>
  <thead><tr><th>Dzień</th><th>Wskazanie</th></tr></thead>
  <tbody>
  <?php foreach ($odczyty as $odczyt): ?>
    <tr><td><?= e($odczyt['data']) ?></td><td><?= $odczyt['stan'] ?> m³</td></tr>
  <?php endforeach ?>
  </tbody>
</table>
