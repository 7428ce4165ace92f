<h1>Grafik sal</h1>
<?php if (isset($_GET['odwolano'])): ?><p role="status">Rezerwacja odwołana.</p><?php endif ?>
<form><label>Dzień <input type="date" name="dzien" value="<?= h($day) ?>"></label> <button>Pokaż</button></form>
<table>
  <thead><tr><th>Kiedy</th><th>Sala</th><th>Zespół</th></tr></thead>
  <tbody>
  <?php foreach ($bookings as $booking): ?>
    <tr><td><?= span($booking) ?></td><td><?= h($booking['room']) ?></td><td><a href="/rezerwacja/<?= $booking['id'] ?>"><?= h($booking['band']) ?></a></td></tr>
  <?php endforeach ?>
  </tbody>
</table>
<p>Zajęte łącznie: <b id="razem"><?= hours(array_sum(array_map(fn ($b) => $b['ends'] - $b['starts'], $bookings))) ?></b></p>
