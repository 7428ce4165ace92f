<form method="post" class="felder">
  <label for="betreff">Betreff</label><input id="betreff" name="betreff" value="<?= h(feld('betreff')) ?>">
  <label for="text">Beschreibung</label><textarea id="text" name="text" rows="5"><?= h(feld('text')) ?></textarea>
  <button>Absenden</button>
</form>
