<p><a href="/entregas/nueva">Nueva entrega</a></p>
<form>
  <label for="variedad">Variedad</label>
  <select id="variedad" name="variedad">
    <option value="">Todas</option>
    <?php foreach (variedades() as $codigo => $v): ?>
      <option value="<?= e($codigo) ?>" <?= $codigo === $filtro ? 'selected' : '' ?>><?= e($v['nombre']) ?></option>
    <?php endforeach ?>
  </select>
  <button>Filtrar</button>
</form>
<table>
  <thead><tr><th>Albarán</th><th>Fecha</th><th>Variedad</th><th>Neto</th><th>Importe</th><th>Estado</th></tr></thead>
  <tbody>
  <?php foreach ($entregas as $fila): ?>
    <tr>
      <td><a href="/entregas/<?= $fila['id'] ?>">A-<?= $fila['id'] ?></a></td>
      <td><?= date('d/m/Y', strtotime($fila['fecha'])) ?></td>
      <td><?= e($fila['nombre_variedad']) ?></td>
      <td><?= cifra($fila['neto']) ?> kg</td>
      <td><?= euros(importe($fila)) ?></td>
      <td><?= e($fila['estado']) ?></td>
    </tr>
  <?php endforeach ?>
  </tbody>
</table>
<p class="paginas">
  <?php if ($pagina > 1): ?><a href="?<?= e(http_build_query(['variedad' => $filtro, 'pagina' => $pagina - 1])) ?>">Anterior</a><?php endif ?>
  Página <?= $pagina ?> de <?= $paginas ?>
  <?php if ($pagina < $paginas): ?><a href="?<?= e(http_build_query(['variedad' => $filtro, 'pagina' => $pagina + 1])) ?>">Siguiente</a><?php endif ?>
</p>
