<p>Diese Seite gibt es nicht.</p>
