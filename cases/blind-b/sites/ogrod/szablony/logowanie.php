<form method="post">
  <label>Numer działki <input name="numer" value="<?= e(pole('numer')) ?>"></label>
  <label>Hasło <input name="haslo" type="password"></label>
  <button>Zaloguj</button>
</form>
