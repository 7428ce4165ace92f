<p>Taková stránka tu není. <a href="/">Zpět na přehled</a></p>
