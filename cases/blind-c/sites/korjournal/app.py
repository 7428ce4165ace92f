"""Körjournal: resor i tjänsten och ersättningen för dem."""
import os
import re
from datetime import date
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlsplit

import lager
import regler

ROT = Path(__file__).parent


def mall(fil, **varden):
    return Template((ROT / "mallar" / f"{fil}.html").read_text("utf-8")).substitute(varden)


def felruta(text):
    return f'<p role="alert">{escape(text)}</p>' if text else ""


class Hanterare(BaseHTTPRequestHandler):
    def svara(self, text, status=200, typ="text/html"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{typ}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def sida(self, rubrik, innehall, status=200):
        self.svara(mall("ram", rubrik=rubrik, innehall=innehall), status)

    def vidare(self, adress, kaka=None):
        self.send_response(303)
        self.send_header("Location", adress)
        if kaka:
            self.send_header("Set-Cookie", kaka)
        self.end_headers()

    def nyckel(self):
        kakor = SimpleCookie(self.headers.get("Cookie", ""))
        return kakor["journal"].value if "journal" in kakor else ""

    def do_GET(self):
        self.dirigera(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        kropp = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.dirigera(dict(parse_qsl(kropp.decode())))

    def dirigera(self, falt):
        vag = urlsplit(self.path).path
        if vag == "/stil.css":
            return self.svara((ROT / "statiskt/stil.css").read_text("utf-8"), typ="text/css")
        if vag == "/konto/logga-in":
            return self.inloggning(falt)
        forare = lager.inloggad(self.nyckel())
        if forare is None:
            return self.vidare("/konto/logga-in")
        if vag == "/konto/logga-ut" and self.command == "POST":
            lager.logga_ut(self.nyckel())
            return self.vidare("/konto/logga-in")
        if vag in ("/", "/resor"):
            return self.journal(forare, falt.get("manad", date.today().isoformat()[:7]))
        if vag == "/resor/ny":
            return self.ny_resa(forare, falt)
        if traff := re.fullmatch(r"/resor/(\d+)", vag):
            return self.en_resa(forare, int(traff[1]))
        self.saknas()

    def saknas(self):
        self.sida("Sidan finns inte", "<p>Kontrollera adressen.</p>", 404)

    def inloggning(self, falt):
        fel = ""
        if self.command == "POST":
            nyckel = lager.logga_in(falt.get("konto", "").strip().lower(), falt.get("losen", ""))
            if nyckel:
                return self.vidare("/resor", f"journal={nyckel}; Path=/; HttpOnly")
            fel = "Fel konto eller lösenord."
        self.sida("Välkommen", mall("logga_in", fel=felruta(fel)))

    def journal(self, forare, manad):
        if not re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", manad):
            return self.saknas()
        resor = lager.manadens_resor(forare["id"], manad)
        rader = "".join(
            mall("rad", id=r["id"], datum=r["datum"], arende=escape(r["arende"]), km=r["km"],
                 belopp=regler.kronor(regler.ersattning(r)))
            for r in resor
        )
        summa = sum(regler.ersattning(r) for r in resor)
        self.sida("Körjournal", mall(
            "journal", namn=escape(forare["namn"]), manad=manad, rader=rader,
            km=sum(r["km"] for r in resor), summa=regler.kronor(summa),
        ))

    def ny_resa(self, forare, falt):
        fel = ""
        if self.command == "POST":
            try:
                resa = regler.tolka_resa(falt)
            except regler.Inmatningsfel as orsak:
                fel = str(orsak)
            else:
                lager.spara_resa(forare["id"], resa)
                return self.vidare(f"/resor?manad={resa['datum'][:7]}")
        bilar = "".join(
            f'<option value="{kod}"{" selected" if kod == falt.get("bil") else ""}>{namn}</option>'
            for kod, (namn, _) in regler.BILAR.items()
        )
        ifyllt = {namn: escape(falt.get(namn, "")) for namn in ("datum", "arende", "start", "slut", "utlagg")}
        self.sida("Ny resa", mall("ny_resa", fel=felruta(fel), bilar=bilar, **ifyllt))

    def en_resa(self, forare, resa_id):
        resa = lager.hamta_resa(forare["id"], resa_id)
        if resa is None:
            return self.saknas()
        if self.command == "POST":
            lager.ta_bort_resa(forare["id"], resa_id)
            return self.vidare(f"/resor?manad={resa['datum'][:7]}")
        self.sida(escape(resa["arende"]), mall(
            "resa", id=resa["id"], datum=resa["datum"], km=resa["km"], bil=regler.BILAR[resa["bil"]][0],
            utlagg=regler.kronor(resa["utlagg"]), belopp=regler.kronor(regler.ersattning(resa)),
        ))


if __name__ == "__main__":
    if not lager.FIL.exists():
        lager.borja_om()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Hanterare).serve_forever()
