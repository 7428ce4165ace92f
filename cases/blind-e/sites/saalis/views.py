"""The pages."""
from html import escape
from urllib.parse import urlencode

YEARS = [{"id": year, "name": str(year)} for year in (2026, 2025, 2024)]


def kilos(grams):
    return f"{grams / 1000:.2f}".replace(".", ",")


def finnish_date(day):
    year, month, dom = day.split("-")
    return f"{int(dom)}.{int(month)}.{year}"


def page(title, user, body):
    if user:
        account = f'<form method="post" action="/ulos">{escape(user["name"])} <button>Kirjaudu ulos</button></form>'
    else:
        account = '<a href="/liity">Liity seuraan</a>'
    return f"""<!doctype html>
<html lang="fi"><head><meta charset="utf-8"><title>{title} – Saalispäiväkirja</title>
<link rel="stylesheet" href="/tyyli.css"></head>
<body><nav><a href="/saaliit">Omat saaliit</a> <a href="/saaliit/uusi">Uusi saalis</a>
<a href="/kisa">Kausikisa</a> {account}</nav>
<main><h1>{title}</h1>{body}</main>
<footer>Kireitä siimoja!</footer></body></html>"""


def alerts(errors):
    return "".join(f'<p role="alert">{escape(error)}</p>' for error in errors)


def field(name, label, value="", kind="text"):
    return f'<p><label for="{name}">{label}</label><input id="{name}" name="{name}" type="{kind}" value="{escape(value)}"></p>'


def select(name, label, items, chosen, blank=None):
    options = f'<option value="">{blank}</option>' if blank else ""
    for item in items:
        mark = " selected" if str(item["id"]) == str(chosen) else ""
        options += f'<option value="{item["id"]}"{mark}>{escape(item["name"])}</option>'
    return f'<p><label for="{name}">{label}</label><select id="{name}" name="{name}">{options}</select></p>'


def sign_in(target, name="", errors=()):
    action = "/kirjaudu?" + urlencode({"jatka": target})
    return f"""{alerts(errors)}<form method="post" action="{action}">
{field("tunnus", "Tunnus", name)}{field("salasana", "Salasana", kind="password")}
<button>Kirjaudu sisään</button></form>"""


def join(name="", errors=()):
    return f"""{alerts(errors)}<form method="post" action="/liity">
{field("tunnus", "Tunnus", name)}{field("salasana", "Salasana", kind="password")}
<button>Luo tunnus</button></form>"""


def catch_row(catch):
    fate = "vapautettu" if catch["released"] else "otettu"
    return f"""<tr><td>{finnish_date(catch["day"])}</td><td>{catch["species"]}</td><td>{catch["water"] or "Muu vesi"}</td>
<td>{catch["cm"]} cm</td><td>{kilos(catch["grams"])} kg</td><td>{fate}</td>
<td><a href="/saaliit/{catch["id"]}">Muokkaa</a>
<form method="post" action="/saaliit/{catch["id"]}/poista"><button>Poista</button></form></td></tr>"""


def diary(catches, species, query):
    total = sum(catch["grams"] for catch in catches)
    return f"""<form class="rajaus" action="/saaliit">
{select("laji", "Laji", species, query.get("laji"), "Kaikki")}
{select("vuosi", "Vuosi", YEARS, query.get("vuosi"), "Kaikki")}<button>Rajaa</button></form>
<table><thead><tr><th>Päivä</th><th>Kala</th><th>Paikka</th><th>Pituus</th><th>Paino</th><th>Kohtalo</th><th></th></tr></thead>
<tbody>{"".join(map(catch_row, catches))}</tbody></table>
<p role="status">Yhteensä {len(catches)} kpl, {kilos(total)} kg</p>"""


def catch_form(form, species, waters, errors=()):
    tick = " checked" if "vapautettu" in form else ""
    return f"""{alerts(errors)}<form method="post">
{select("laji", "Laji", species, form.get("laji"))}
{select("vesi", "Vesistö", waters, form.get("vesi"), "Muu vesi")}
{field("pvm", "Päivämäärä", form.get("pvm", ""), "date")}
{field("pituus", "Pituus (cm)", form.get("pituus", ""))}
{field("paino", "Paino (kg)", form.get("paino", ""))}
<p><label><input type="checkbox" name="vapautettu"{tick}> Vapautettu</label></p>
<button>Tallenna</button></form>"""


def standings(anglers, year):
    lines = "".join(
        f'<tr><td>{place}.</td><td>{escape(a["angler"])}</td><td>{a["fish"]} kpl</td><td>{kilos(a["grams"])} kg</td></tr>'
        for place, a in enumerate(anglers, 1)
    )
    return f"""<form class="rajaus" action="/kisa">{select("vuosi", "Vuosi", YEARS, year)}<button>Näytä</button></form>
<table><thead><tr><th>Sija</th><th>Kalastaja</th><th>Kaloja</th><th>Yhteispaino</th></tr></thead><tbody>{lines}</tbody></table>"""
