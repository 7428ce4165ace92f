<form method="post">
  <?php require __DIR__ . '/wybor_rodzaju.php' ?>
  <label>Tytuł <input name="tytul" value="<?= e(pole('tytul')) ?>"></label>
  <label>Treść <textarea name="tresc"><?= e(pole('tresc')) ?></textarea></label>
  <button>Opublikuj</button>
</form>
