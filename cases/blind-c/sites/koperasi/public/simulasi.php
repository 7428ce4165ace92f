<?php
require __DIR__ . '/../inti/awal.php';

$anggota = anggotaAtau404((int) ($_GET['id'] ?? 0));
$plafon = plafon($anggota['id']);
$tenor = (int) ($_GET['tenor'] ?? 6);
$galat = $hasil = null;
if (isset($_GET['pokok'])) {
    $pokok = bacaRupiah($_GET['pokok']);
    if (!$pokok || !isset(JASA[$tenor])) {
        $galat = 'Isi pokok pinjaman dan pilih tenor.';
    } elseif ($pokok > $plafon) {
        $galat = 'Pinjaman melebihi plafon.';
    } else {
        $hasil = simulasi($pokok, $tenor);
    }
}

kepala('Pinjaman ' . $anggota['nama']);
?>
<p>Plafon: <strong id="plafon"><?= rupiah($plafon) ?></strong></p>
<?php if ($galat): ?><p role="alert"><?= e($galat) ?></p><?php endif ?>
<form action="/simulasi.php">
  <input type="hidden" name="id" value="<?= $anggota['id'] ?>">
  <label for="pokok">Pokok pinjaman</label>
  <input id="pokok" name="pokok" inputmode="numeric" value="<?= e($_GET['pokok'] ?? '') ?>">
  <label for="tenor">Tenor</label>
  <select id="tenor" name="tenor">
    <?php foreach (JASA as $bulan => $persen): ?>
      <option value="<?= $bulan ?>"<?= $bulan === $tenor ? ' selected' : '' ?>><?= $bulan ?> bulan</option>
    <?php endforeach ?>
  </select>
  <button>Hitung</button>
</form>
<?php if ($hasil): ?>
  <dl>
    <dt>Jasa per bulan</dt><dd id="jasa"><?= rupiah($hasil['jasa']) ?></dd>
    <dt>Angsuran per bulan</dt><dd id="angsuran"><?= rupiah($hasil['angsuran']) ?></dd>
    <dt>Total pembayaran</dt><dd id="total"><?= rupiah($hasil['total']) ?></dd>
  </dl>
<?php endif ?>
<?php kaki();
