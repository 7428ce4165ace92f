<p>De plată la casă: <?= lei(total($_SESSION['cart'], $_SESSION['promo'])) ?></p>
<form method="post">
  <label>E-mail <input name="email" value="<?= e($email) ?>" required></label>
  <label><input name="terms" type="checkbox"> Accept regulamentul</label>
  <button>Rezervă</button>
</form>
