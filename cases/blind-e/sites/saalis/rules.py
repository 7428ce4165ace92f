"""Reads the catch form and applies the club's fishing rules."""
from datetime import date

import db


def number(text):
    try:
        value = float(text.strip().replace(",", "."))
    except ValueError:
        return None
    return value if 0 < value < 1000 else None


def in_closed_season(fish, day):
    return bool(fish["closed_from"]) and fish["closed_from"] <= day[5:] <= fish["closed_to"]


def read_catch(form):
    """Returns the catch and a list of what is wrong with it."""
    errors = []
    fish = next((s for s in db.species() if str(s["id"]) == form.get("laji")), None)
    water = next((w for w in db.waters() if str(w["id"]) == form.get("vesi")), None)
    cm, kg = number(form.get("pituus", "")), number(form.get("paino", ""))
    released = "vapautettu" in form
    try:
        day = date.fromisoformat(form.get("pvm", "")).isoformat()
    except ValueError:
        errors.append("Anna päivämäärä.")
    if not fish:
        errors.append("Valitse laji.")
    if not cm:
        errors.append("Anna pituus senttimetreinä.")
    if not kg:
        errors.append("Anna paino kiloina.")
    if errors:
        return None, errors
    if not released:
        if fish["min_cm"] and cm < fish["min_cm"]:
            errors.append(f"Kala on alamittainen: pyyntimitta on {fish['min_cm']} cm.")
        if in_closed_season(fish, day):
            errors.append(f"{fish['name']} on tuolloin rauhoitettu.")
    catch = {
        "species_id": fish["id"],
        "water_id": water["id"] if water else None,
        "day": day,
        "cm": round(cm),
        "grams": round(kg * 1000),
        "released": released,
    }
    return catch, errors
