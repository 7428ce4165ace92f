"""Ersättningsregler och kontroll av inmatning. Alla belopp är i öre."""
import re
from datetime import date
from decimal import Decimal

BILAR = {"egen": ("Egen bil", 250), "el": ("Förmånsbil, el", 95), "bensin": ("Förmånsbil, bensin", 120)}
MAX_KM = 1000
MAX_UTLAGG = 50000


class Inmatningsfel(Exception):
    pass


def kronor(ore):
    return f"{ore // 100},{ore % 100:02d} kr"


def ersattning(resa):
    return resa["km"] * BILAR[resa["bil"]][1] + resa["utlagg"]


def tolka_belopp(text):
    text = text.strip().replace(",", ".") or "0"
    if not re.fullmatch(r"\d+(\.\d{1,2})?", text):
        raise Inmatningsfel("Skriv utlägget i kronor, till exempel 45,50.")
    return int(Decimal(text) * 100)


def tolka_resa(falt):
    try:
        datum = date.fromisoformat(falt.get("datum", ""))
        km = int(falt.get("slut", "")) - int(falt.get("start", ""))
    except ValueError:
        raise Inmatningsfel("Fyll i datum och båda mätarställningarna.") from None
    arende = falt.get("arende", "").strip()
    if not arende:
        raise Inmatningsfel("Ange resans ärende.")
    if not 0 < km <= MAX_KM:
        raise Inmatningsfel(f"En resa ska vara mellan 1 och {MAX_KM} km.")
    if falt.get("bil") not in BILAR:
        raise Inmatningsfel("Välj en bil.")
    utlagg = tolka_belopp(falt.get("utlagg", ""))
    if utlagg > MAX_UTLAGG:
        raise Inmatningsfel(f"Utlägg över {kronor(MAX_UTLAGG)} redovisas med kvitto.")
    return {"datum": datum.isoformat(), "arende": arende, "km": km, "bil": falt["bil"], "utlagg": utlagg}
