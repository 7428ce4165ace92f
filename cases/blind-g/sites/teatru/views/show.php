<p><?= e($show['genre']) ?> · <?= showDate($show) ?> · Locuri libere: <?= seatsLeft($id) ?></p>
<?php if (seatsLeft($id) > 0) : ?>
  <form method="post" data-price="<?= $show['price'] ?>">
    <label>Tarif
      <select name="tariff">
        <?php foreach (TARIFFS as $key => $name) : ?><option value="<?= $key ?>"><?= $name ?></option><?php endforeach ?>
      </select>
    </label>
    <label>Număr de bilete <input name="count" type="number" min="1" value="1" required></label>
    <p>Preț: <output></output></p>
    <button>Adaugă în coș</button>
  </form>
<?php else : ?>
  <p>Biletele s-au epuizat.</p>
<?php endif ?>
