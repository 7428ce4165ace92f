<form method="get" action="/">
  <label for="vchod">Vchod</label>
  <select id="vchod" name="vchod">
    <option value="">oba</option>
    <?php foreach (['A', 'B'] as $pismeno): ?>
      <option <?= $pismeno === $vchod ? 'selected' : '' ?>><?= $pismeno ?></option>
    <?php endforeach ?>
  </select>
  <label><input type="checkbox" name="chybi" <?= $chybi ? 'checked' : '' ?>> Jen bez odečtu</label>
  <button>Zobrazit</button>
</form>
<table id="byty">
  <thead><tr><th>Byt</th><th>Domácnost</th><th>Studená</th><th>Teplá</th></tr></thead>
  <tbody>
    <?php foreach ($byty as $byt): ?>
      <tr>
        <td><?= h($byt['vchod'] . $byt['id']) ?></td>
        <td><a href="/byt/<?= $byt['id'] ?>"><?= h($byt['rodina']) ?></a></td>
        <?php if ($byt['studena'] === null): ?>
          <td colspan="2" class="chybi">odečet chybí</td>
        <?php else: ?>
          <td><?= kubiky($byt['studena']) ?></td><td><?= kubiky($byt['tepla']) ?></td>
        <?php endif ?>
      </tr>
    <?php endforeach ?>
  </tbody>
</table>
<p><a href="/export">Stáhnout vyúčtování</a></p>
