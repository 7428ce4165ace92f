<p><?= $ich['flaeche'] ?> von <?= HAUSFLAECHE ?> m², <?= $ich['monate'] ?> Monate bewohnt.</p>
<table>
  <thead><tr><th>Kostenart</th><th>Ihr Anteil</th></tr></thead>
  <tbody>
  <?php foreach ($posten as $art => $betrag): ?>
    <tr><td><?= $art ?></td><td><?= euro($betrag) ?></td></tr>
  <?php endforeach ?>
  </tbody>
</table>
<p>Vorauszahlungen: <?= euro($gezahlt) ?></p>
<p class="saldo"><?= $saldo > 0 ? 'Nachzahlung' : 'Guthaben' ?>: <?= euro(abs($saldo)) ?></p>
