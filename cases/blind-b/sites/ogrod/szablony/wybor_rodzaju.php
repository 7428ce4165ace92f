<label for="rodzaj">Rodzaj</label>
<select id="rodzaj" name="rodzaj">
  <option value="">—</option>
  <?php foreach (RODZAJE as $klucz => $napis): ?>
    <option value="<?= $klucz ?>" <?= pole('rodzaj') === $klucz ? 'selected' : '' ?>><?= $napis ?></option>
  <?php endforeach ?>
</select>
