from html import escape
from pathlib import Path
from string import Template

import money
from policy import CATEGORIES
from store import USERS


def render(name, **values):
    return Template((Path(__file__).parent / "templates" / f"{name}.html").read_text(encoding="utf-8")).substitute(values)


def alert(message):
    return f'<p role="alert">{escape(message)}</p>' if message else ""


def my_claims(claims):
    rows = "".join(
        f"<tr><td>{escape(c['day'])}</td><td>{escape(c['title'])}</td><td>{c['category']}</td>"
        f"<td>{money.show(c['cents'])}</td><td>{c['status']}</td></tr>"
        for c in sorted(claims, key=lambda c: c["day"], reverse=True)
    )
    return render("list", rows=rows, total=money.show(sum(c["cents"] for c in claims if c["status"] == "aprovada")))


def claim_form(form, error=None):
    options = "".join(f"<option{' selected' if c == form.get('category') else ''}>{c}</option>" for c in CATEGORIES)
    typed = {key: escape(form.get(key, "")) for key in ("title", "day", "amount")}
    return render("form", error=alert(error), options=options, **typed)


def approvals(claims):
    rows = "".join(
        render("approval", id=c["id"], owner=USERS[c["owner"]]["name"], title=escape(c["title"]), amount=money.show(c["cents"]))
        for c in claims
    )
    return "<h1>Aprovações</h1>" + (f"<table><tbody>{rows}</tbody></table>" if rows else "<p>Nada a aprovar.</p>")
