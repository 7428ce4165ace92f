<dl>
  <dt>Aceituna entregada</dt><dd id="kilos"><?= cifra($cuenta['kilos']) ?> kg</dd>
  <dt>Importe bruto</dt><dd id="bruto"><?= euros($cuenta['bruto']) ?></dd>
  <dt>Retención (2 %)</dt><dd id="retencion"><?= euros($cuenta['retencion']) ?></dd>
  <dt>Aceite retirado</dt><dd id="aceite"><?= euros($cuenta['aceite']) ?></dd>
  <dt>A percibir</dt><dd id="total"><?= euros($cuenta['total']) ?></dd>
</dl>
<p>Forma de cobro: <span id="cobro"><?= e($socio['cobro']) ?></span>.</p>
