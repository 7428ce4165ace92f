<table>
  <thead><tr><th>Tytuł</th><th>Naliczono</th></tr></thead>
  <tbody>
  <?php foreach ($oplaty as $oplata): ?>
    <tr><td><?= e($oplata['tytul']) ?></td><td><?= zl($oplata['kwota']) ?></td></tr>
  <?php endforeach ?>
  </tbody>
</table>
<p>Do zapłaty: <strong id="saldo"><?= zl($saldo) ?></strong></p>
<form method="post">
  <label>Kwota przelewu <input name="kwota" inputmode="decimal" value="<?= e(pole('kwota')) ?>"></label>
  <button>Zgłoś wpłatę</button>
</form>
