<?php
require __DIR__ . '/../inti/awal.php';

$anggota = anggotaAtau404((int) ($_GET['id'] ?? 0));
$galat = null;
if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    $galat = catat($anggota['id'], $_POST['jenis'] ?? '', bacaRupiah($_POST['jumlah'] ?? ''));
    if ($galat === null) {
        header('Location: /buku.php?id=' . $anggota['id'], true, 303);
        exit;
    }
}

kepala($anggota['nama']);
?>
<p>Saldo simpanan: <strong id="saldo"><?= rupiah(saldo($anggota['id'])) ?></strong></p>
<p><a href="/simulasi.php?id=<?= $anggota['id'] ?>">Simulasi pinjaman</a></p>
<?php if ($galat): ?><p role="alert"><?= e($galat) ?></p><?php endif ?>
<form method="post">
  <label for="jenis">Jenis</label>
  <select id="jenis" name="jenis">
    <option value="setor">Setoran</option>
    <option value="tarik">Penarikan</option>
  </select>
  <label for="jumlah">Jumlah</label>
  <input id="jumlah" name="jumlah" inputmode="numeric">
  <button>Catat</button>
</form>
<h2>Riwayat</h2>
<table>
  <?php foreach (riwayat($anggota['id']) as $mutasi): ?>
    <tr class="mutasi">
      <td><?= $mutasi['jenis'] === 'setor' ? 'Setoran' : 'Penarikan' ?></td>
      <td><?= rupiah($mutasi['jumlah']) ?></td>
    </tr>
  <?php endforeach ?>
</table>
<?php kaki();
