<?php if (!$_SESSION['cart']) : ?>
  <p>Coșul este gol.</p>
<?php else : ?>
  <table>
    <?php foreach ($_SESSION['cart'] as $i => $line) : ?>
      <tr>
        <td><?= e(SHOWS[$line['show']]['title']) ?></td>
        <td><?= $line['count'] ?> × <?= TARIFFS[$line['tariff']] ?></td>
        <td><?= lei(linePrice($line)) ?></td>
        <td><form method="post" action="/cos/sterge"><button name="line" value="<?= $i ?>">Șterge</button></form></td>
      </tr>
    <?php endforeach ?>
  </table>
  <form method="post" action="/cos"><label>Cod promoțional <input name="promo"></label><button>Aplică</button></form>
  <?php if ($_SESSION['promo']) : ?><p>Reducere de 10% aplicată.</p><?php endif ?>
  <p><b>Total: <?= lei(total($_SESSION['cart'], $_SESSION['promo'])) ?></b></p>
  <p><a href="/rezervare">Continuă</a></p>
<?php endif ?>
