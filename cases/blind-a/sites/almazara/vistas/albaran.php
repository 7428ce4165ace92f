<dl>
  <dt>Parcela</dt><dd id="parcela"><?= e($entrega['parcela']) ?></dd>
  <dt>Variedad</dt><dd><?= e($entrega['nombre_variedad']) ?><?= $entrega['suelo'] ? ' (de suelo)' : '' ?></dd>
  <dt>Peso neto</dt><dd id="neto"><?= cifra($entrega['neto']) ?> kg</dd>
  <dt>Rendimiento</dt><dd id="rendimiento"><?= cifra($entrega['rendimiento'], 2) ?> %</dd>
  <dt>Importe</dt><dd id="importe"><?= euros(importe($entrega)) ?></dd>
  <dt>Estado</dt><dd id="estado"><?= e($entrega['estado']) ?></dd>
</dl>
<?php if ($entrega['estado'] !== 'anulada'): ?>
  <form method="post"><button>Anular entrega</button></form>
<?php endif ?>
