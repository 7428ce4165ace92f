<p><a href="/">Înapoi la program</a></p>
