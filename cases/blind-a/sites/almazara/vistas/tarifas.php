<table>
  <thead><tr><th>Variedad</th><th>Precio por kilo de aceite</th></tr></thead>
  <tbody>
  <?php foreach (variedades() as $v): ?>
    <tr><td><?= e($v['nombre']) ?></td><td><?= euros($v['precio']) ?></td></tr>
  <?php endforeach ?>
  </tbody>
</table>
<p>La aceituna de suelo se paga un 15 % menos.</p>
