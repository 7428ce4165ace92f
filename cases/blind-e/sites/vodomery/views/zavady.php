<ul id="zavady">
  <?php foreach ($zavady as $zavada): ?>
    <li>
      <span class="popis"><?= h(MISTA[$zavada['misto']] ?? $zavada['misto']) ?>: <?= h($zavada['popis']) ?></span>
      <?php if ($zavada['nalehava']): ?><mark>naléhavé</mark><?php endif ?>
      <form method="post" action="/zavady/vyresit">
        <button name="id" value="<?= $zavada['id'] ?>">Vyřešeno</button>
      </form>
    </li>
  <?php endforeach ?>
</ul>
<h2>Nové hlášení</h2>
<form method="post" action="/zavady">
  <label for="misto">Místo</label>
  <select id="misto" name="misto">
    <option value="">– vyberte –</option>
    <?php foreach (MISTA as $kod => $nazev): ?>
      <option value="<?= $kod ?>" <?= $kod === ($_POST['misto'] ?? '') ? 'selected' : '' ?>><?= h($nazev) ?></option>
    <?php endforeach ?>
  </select>
  <label>Popis <input name="popis" value="<?= h($_POST['popis'] ?? '') ?>"></label>
  <label><input type="checkbox" name="nalehava" <?= isset($_POST['nalehava']) ? 'checked' : '' ?>> Spěchá</label>
  <button>Nahlásit</button>
</form>
