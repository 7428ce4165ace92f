<p class="genres">
  <a href="/">Toate</a>
  <?php foreach (array_unique(array_column(SHOWS, 'genre')) as $genre) : ?>
    <a href="/?gen=<?= urlencode($genre) ?>"><?= e($genre) ?></a>
  <?php endforeach ?>
</p>
<?php foreach ($shows as $id => $show) : ?>
  <article>
    <h2><a href="/spectacol/<?= $id ?>"><?= e($show['title']) ?></a></h2>
    <p><?= showDate($show) ?> · <?= seatsLeft($id) > 0 ? lei($show['price']) : 'Epuizat' ?></p>
  </article>
<?php endforeach ?>
