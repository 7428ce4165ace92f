<p class="text"><?= nl2br(h($meldung['text'])) ?></p>
<p>Status: <?= h($meldung['status']) ?></p>
<?php if ($firma): ?>
  <p>Zuständig: <?= h($firma['name']) ?>, Tel. <?= h($firma['telefon']) ?></p>
<?php endif ?>
<p><a href="/meldungen">Zur Übersicht</a></p>
