<form method="post">
  <label>Usuario <input name="usuario" value="<?= e(campo('usuario')) ?>"></label>
  <label>Clave <input name="clave" type="password"></label>
  <button>Entrar</button>
</form>
