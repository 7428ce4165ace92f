<p>Biletele rezervate se ridică de la casă cu cel puțin 30 de minute înainte de spectacol.</p>
<p>Tariful redus se acordă elevilor, studenților și pensionarilor, pe baza unui document.</p>
