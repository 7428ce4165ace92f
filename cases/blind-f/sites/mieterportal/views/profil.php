<form method="post" class="felder">
  <label for="telefon">Telefon</label><input id="telefon" name="telefon" type="tel" value="<?= h($ich['telefon']) ?>">
  <label><input type="checkbox" name="rundbrief" value="1"<?= $ich['rundbrief'] ? ' checked' : '' ?>> Rundbrief per E-Mail erhalten</label>
  <button>Speichern</button>
</form>
