<h2>Letošní odečet</h2>
<form method="post">
  <?php foreach (VODOMERY as $druh => $nazev): ?>
    <label><?= $nazev ?> (m³) <input name="<?= $druh ?>" value="<?= h($_POST[$druh] ?? '') ?>"></label>
  <?php endforeach ?>
  <button>Uložit odečet</button>
</form>
<h2>Historie</h2>
<table id="historie">
  <thead><tr><th>Rok</th><th>Studená</th><th>Teplá</th></tr></thead>
  <tbody>
    <?php foreach (historie($byt['id']) as $radek): ?>
      <tr><td><?= $radek['rok'] ?></td> <td><?= kubiky($radek['studena']) ?></td> <td><?= kubiky($radek['tepla']) ?></td></tr>
    <?php endforeach ?>
  </tbody>
</table>
<h2>Vyúčtování</h2>
<?php if ($ucet): ?>
  <table id="ucet">
    <?php foreach ($ucet['polozky'] as $nazev => $castka): ?>
      <tr><th><?= h($nazev) ?></th><td><?= koruny($castka) ?></td></tr>
    <?php endforeach ?>
    <tr><th>Zaplacené zálohy</th><td><?= koruny($ucet['zalohy']) ?></td></tr>
  </table>
  <p id="vysledek"><?= vysledek($ucet['rozdil']) ?></p>
<?php else: ?>
  <p>Vyúčtování připravíme po zadání odečtu.</p>
<?php endif ?>
