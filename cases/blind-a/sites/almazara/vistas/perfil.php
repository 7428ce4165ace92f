<form method="post" novalidate>
  <label>Teléfono <input name="telefono" value="<?= e($ficha['telefono']) ?>"></label>
  <label><input type="checkbox" name="avisos" <?= $ficha['avisos'] ? 'checked' : '' ?>> Recibir avisos por SMS</label>
  <label for="cobro">Forma de cobro</label>
  <select id="cobro" name="cobro">
    <?php foreach (['transferencia', 'cheque'] as $forma): ?>
      <option <?= $ficha['cobro'] === $forma ? 'selected' : '' ?>><?= $forma ?></option>
    <?php endforeach ?>
  </select>
  <button>Guardar</button>
</form>
