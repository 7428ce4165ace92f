<h1>Zarezerwuj salę</h1>
<form method="post" action="/nowa">
  <p><label for="band">Zespół</label> <input id="band" name="band" value="<?= h($form['band']) ?>"></p>
  <p><label for="room">Sala</label> <select id="room" name="room_id">
    <?php foreach ($rooms as $room): ?>
      <option value="<?= $room['id'] ?>" <?= $room['id'] === $form['room_id'] ? 'selected' : '' ?>><?= h($room['name']) ?></option>
    <?php endforeach ?>
  </select></p>
  <p><label for="day">Dzień</label> <input id="day" type="date" name="day" value="<?= h($form['day']) ?>"></p>
  <p><label for="starts">Od godziny</label> <input id="starts" type="number" name="starts" value="<?= $form['starts'] ?>"></p>
  <p><label for="ends">Do godziny</label> <input id="ends" type="number" name="ends" value="<?= $form['ends'] ?>"></p>
  <p><label for="pin">PIN</label> <input id="pin" name="pin" inputmode="numeric" value="<?= h($form['pin']) ?>"></p>
  <button>Rezerwuję</button>
</form>
