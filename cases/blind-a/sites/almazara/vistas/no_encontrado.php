<p>No hay nada en esta dirección.</p>
