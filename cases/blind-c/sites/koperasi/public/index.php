<?php
require __DIR__ . '/../inti/awal.php';

$kata = trim($_GET['cari'] ?? '');
$terakhir = jumlahHalaman($kata);
$halaman = min($terakhir, max(1, (int) ($_GET['hal'] ?? 1)));
$daftar = cariAnggota($kata, $halaman);

kepala('Daftar anggota');
?>
<form action="/">
  <label for="cari">Nama usaha</label>
  <input id="cari" name="cari" value="<?= e($kata) ?>">
  <button>Cari</button>
</form>
<table>
  <thead><tr><th>Anggota</th><th>Blok</th><th>Saldo</th></tr></thead>
  <tbody>
  <?php foreach ($daftar as $anggota): ?>
    <tr class="anggota">
      <td><a href="/buku.php?id=<?= $anggota['id'] ?>"><?= e($anggota['nama']) ?></a></td>
      <td><?= e($anggota['blok']) ?></td>
      <td><?= rupiah(saldo($anggota['id'])) ?></td>
    </tr>
  <?php endforeach ?>
  </tbody>
</table>
<?php if (!$daftar): ?><p>Tidak ada anggota yang cocok.</p><?php endif ?>
<p>
  <?php if ($halaman > 1): ?>
    <a href="/?<?= e(http_build_query(['cari' => $kata, 'hal' => $halaman - 1])) ?>">Sebelumnya</a>
  <?php endif ?>
  Halaman <?= $halaman ?> dari <?= $terakhir ?>
  <?php if ($halaman < $terakhir): ?>
    <a href="/?<?= e(http_build_query(['cari' => $kata, 'hal' => $halaman + 1])) ?>">Berikutnya</a>
  <?php endif ?>
</p>
<?php kaki();
