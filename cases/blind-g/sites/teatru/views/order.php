<p role="status">Rezervare confirmată pentru <?= e($order['email']) ?>.</p>
<ul>
  <?php foreach ($order['lines'] as $line) : ?>
    <li><?= $line['count'] ?> × <?= e(SHOWS[$line['show']]['title']) ?>, <?= showDate(SHOWS[$line['show']]) ?></li>
  <?php endforeach ?>
</ul>
<p>De plată la casă: <?= lei(total($order['lines'], $order['promo'])) ?></p>
