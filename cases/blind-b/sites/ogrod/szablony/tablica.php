<form class="filtr">
  <label>Fraza <input name="fraza" value="<?= e(pole('fraza')) ?>"></label>
  <?php require __DIR__ . '/wybor_rodzaju.php' ?>
  <button>Filtruj</button>
</form>
<?php if ($ja): ?><p><a href="/ogloszenia/nowe">Dodaj ogłoszenie</a></p><?php endif ?>
<?php foreach ($lista as $o): ?>
  <article>
    <h2><?= e($o['tytul']) ?></h2>
    <p><?= e($o['tresc']) ?></p>
    <small><?= RODZAJE[$o['rodzaj']] ?> · działka nr <?= $o['numer'] ?></small>
    <?php if ($ja && $ja['id'] === $o['dzialka_id']): ?>
      <form method="post" action="/ogloszenia/usun">
        <input type="hidden" name="id" value="<?= $o['id'] ?>">
        <button>Usuń</button>
      </form>
    <?php endif ?>
  </article>
<?php endforeach ?>
<?php if (!$lista): ?><p>Brak ogłoszeń.</p><?php endif ?>
