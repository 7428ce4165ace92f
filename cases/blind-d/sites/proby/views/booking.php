<h1><?= h($booking['band']) ?></h1>
<dl>
  <dt>Sala</dt><dd><?= h($booking['room']) ?></dd>
  <dt>Termin</dt><dd><?= h($booking['day']) ?>, <?= span($booking) ?></dd>
  <dt>Czas</dt><dd id="czas"><?= hours($booking['ends'] - $booking['starts']) ?></dd>
  <dt>Do zapłaty</dt><dd id="cena"><?= price($booking) ?> zł</dd>
</dl>
<h2>Rezygnacja</h2>
<form method="post"><label>PIN <input name="pin" inputmode="numeric"></label> <button>Odwołaj</button></form>
