<form method="post" class="felder">
  <label for="email">E-Mail</label><input id="email" name="email" type="email" required>
  <label for="passwort">Passwort</label><input id="passwort" name="passwort" type="password" required>
  <button>Anmelden</button>
</form>
