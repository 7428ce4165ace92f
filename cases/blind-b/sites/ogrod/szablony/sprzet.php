<form method="post">
  <label for="sprzet">Urządzenie</label>
  <select id="sprzet" name="sprzet">
    <?php foreach ($urzadzenia as $u): ?>
      <option value="<?= $u['id'] ?>" <?= (int) pole('sprzet') === $u['id'] ? 'selected' : '' ?>><?= e($u['nazwa']) ?></option>
    <?php endforeach ?>
  </select>
  <label>Odbiór <input type="date" name="od" value="<?= e(pole('od')) ?>"></label>
  <label>Zwrot <input type="date" name="do" value="<?= e(pole('do')) ?>"></label>
  <button>Zarezerwuj</button>
</form>
<table>
  <thead><tr><th>Co</th><th>Termin</th><th>Działka</th><th>Koszt (płatny przy odbiorze)</th></tr></thead>
  <tbody>
  <?php foreach ($rezerwacje as $r): ?>
    <tr>
      <td><?= e($r['nazwa']) ?></td><td><?= e($r['poczatek']) ?> – <?= e($r['koniec']) ?></td>
      <td>nr <?= $r['numer'] ?></td><td><?= zl($r['koszt']) ?></td>
    </tr>
  <?php endforeach ?>
  </tbody>
</table>
