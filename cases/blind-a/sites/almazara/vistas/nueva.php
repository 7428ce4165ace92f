<form method="post" novalidate>
  <label for="parcela">Parcela</label>
  <select id="parcela" name="parcela">
    <?php foreach ($parcelas as $id => $nombre): ?>
      <option value="<?= $id ?>" <?= campo('parcela') == $id ? 'selected' : '' ?>><?= e($nombre) ?></option>
    <?php endforeach ?>
  </select>
  <label for="variedad">Variedad</label>
  <select id="variedad" name="variedad">
    <?php foreach (variedades() as $codigo => $v): ?>
      <option value="<?= e($codigo) ?>" <?= campo('variedad') === $codigo ? 'selected' : '' ?>><?= e($v['nombre']) ?></option>
    <?php endforeach ?>
  </select>
  <label>Fecha <input type="date" name="fecha" value="<?= e(campo('fecha')) ?>"></label>
  <label>Peso bruto (kg) <input name="bruto" inputmode="decimal" value="<?= e(campo('bruto')) ?>"></label>
  <label>Tara (kg) <input name="tara" inputmode="decimal" value="<?= e(campo('tara')) ?>"></label>
  <label>Rendimiento (%) <input name="rendimiento" inputmode="decimal" value="<?= e(campo('rendimiento')) ?>"></label>
  <label><input type="checkbox" name="suelo" <?= isset($_POST['suelo']) ? 'checked' : '' ?>> Aceituna de suelo</label>
  <button>Registrar</button>
</form>
