<p>Jede Wohnung kann bis zu <?= HOECHSTENS ?> feste Termine pro Woche belegen.</p>
<table>
  <thead><tr><th>Tag</th><?php foreach (ZEITEN as $zeit): ?><th><?= $zeit ?> Uhr</th><?php endforeach ?></tr></thead>
  <tbody>
  <?php foreach (TAGE as $tag): ?>
    <tr><th><?= $tag ?></th>
    <?php foreach (ZEITEN as $zeit): $buchung = $plan[$tag][$zeit] ?? null ?>
      <td>
      <?php if (!$buchung): ?>
        <form method="post">
          <input type="hidden" name="tag" value="<?= $tag ?>"><input type="hidden" name="zeit" value="<?= $zeit ?>">
          <button aria-label="<?= "$tag $zeit" ?> buchen">Buchen</button>
        </form>
      <?php elseif ($buchung['mieter_id'] === $ich['id']): ?>
        <form method="post" class="meins"><button name="freigeben" value="<?= $buchung['id'] ?>">Freigeben</button></form>
      <?php else: ?>
        belegt
      <?php endif ?>
      </td>
    <?php endforeach ?>
    </tr>
  <?php endforeach ?>
  </tbody>
</table>
