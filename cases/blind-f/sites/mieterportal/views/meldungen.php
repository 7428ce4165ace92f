<p><a href="/meldungen/neu">Schaden melden</a></p>
<table>
  <thead><tr><th>Betreff</th><th>Status</th></tr></thead>
  <tbody>
  <?php foreach ($meldungen as $m): ?>
    <tr><td><a href="/meldungen/<?= $m['id'] ?>"><?= h($m['betreff']) ?></a></td><td><?= h($m['status']) ?></td></tr>
  <?php endforeach ?>
  </tbody>
</table>
