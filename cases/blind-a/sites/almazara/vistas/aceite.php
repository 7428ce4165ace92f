<p>Te quedan <strong id="disponibles"><?= $disponibles ?></strong> litros de un cupo de <?= $socio['cupo_litros'] ?>.</p>
<p>Cada garrafa lleva <?= LITROS_GARRAFA ?> litros y descuenta <?= euros(PRECIO_GARRAFA) ?> de tu liquidación.</p>
<form method="post" novalidate>
  <label>Garrafas <input name="garrafas" inputmode="numeric" value="<?= e(campo('garrafas')) ?>"></label>
  <button>Retirar</button>
</form>
