"""What a signed-in student sees and does."""
import sqlite3
from dataclasses import dataclass
from html import escape

KINDS = ["városi", "országúti", "éjszakai"]
MAX_BOOKINGS = 3
REQUIRED_KM = 580


@dataclass
class Request:
    con: sqlite3.Connection
    student: str
    args: dict[str, str]

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self.con.execute(sql, values).fetchall()


@dataclass
class Reply:
    title: str = ""
    body: str = ""
    to: str = ""
    status: int = 200


def when(stamp: str) -> str:
    return f"{stamp[:10].replace('-', '. ')}. {stamp[11:]}".strip()


def forint(amount: int) -> str:
    return f"{amount:,} Ft".replace(",", " ")


def table(heads: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return "<p>Nincs megjeleníthető tétel.</p>"
    head = "".join(f"<th>{text}</th>" for text in heads)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def action(url: str, lesson: int, text: str) -> str:
    return f'<form method="post" action="{url}"><button name="id" value="{lesson}">{text}</button></form>'


def booked(req: Request) -> list[sqlite3.Row]:
    return req.rows("SELECT * FROM lessons WHERE student = ? AND NOT done ORDER BY starts", req.student)


def credit(req: Request) -> int:
    paid = req.rows("SELECT COALESCE(SUM(lessons), 0) FROM payments WHERE student = ?", req.student)[0][0]
    used = req.rows("SELECT COUNT(*) FROM lessons WHERE student = ?", req.student)[0][0]
    return int(paid - used)


def home(req: Request) -> Reply:
    rows = [[when(r["starts"]), r["kind"], action("/lemondas", r["id"], "Lemondás")] for r in booked(req)]
    return Reply("Óráim", f"<p>Felhasználható órák: {credit(req)}</p>" + table(["Időpont", "Típus", "Művelet"], rows))


def slots(req: Request, error: str = "") -> Reply:
    kind = req.args.get("tipus", "")
    free = req.rows("SELECT * FROM lessons WHERE student IS NULL AND ? IN ('', kind) ORDER BY starts", kind)
    options = "".join(f"<option{' selected' if k == kind else ''}>{k}</option>" for k in KINDS)
    body = f'<p role="alert">{error}</p>' if error else ""
    body += f"""<form action="/idopontok"><label>Típus <select name="tipus"><option value="">mind</option>{options}</select>
        </label><button>Szűrés</button></form>"""
    rows = [[when(r["starts"]), r["kind"], action("/foglalas", r["id"], "Foglalás")] for r in free]
    return Reply("Szabad időpontok", body + table(["Időpont", "Típus", "Művelet"], rows))


def book(req: Request) -> Reply:
    if credit(req) <= 0:
        return slots(req, "Nincs több befizetett órád.")
    if len(booked(req)) >= MAX_BOOKINGS:
        return slots(req, f"Egyszerre legfeljebb {MAX_BOOKINGS} órát foglalhatsz.")
    req.rows("UPDATE lessons SET student = ? WHERE id = ? AND student IS NULL", req.student, req.args.get("id"))
    return Reply(to="/")


def cancel(req: Request) -> Reply:
    req.rows("UPDATE lessons SET student = NULL WHERE id = ? AND student = ? AND NOT done", req.args.get("id"), req.student)
    return Reply(to="/")


def logbook(req: Request) -> Reply:
    done = req.rows("SELECT * FROM lessons WHERE student = ? AND done ORDER BY starts DESC", req.student)
    km = sum(r["km"] for r in done)
    rows = [[when(r["starts"]), r["kind"], f"{r['km']} km"] for r in done]
    return Reply("Vezetési karton", f"<p>Megtett táv: {km} / {REQUIRED_KM} km</p>" + table(["Időpont", "Típus", "Táv"], rows))


def payments(req: Request) -> Reply:
    paid = req.rows("SELECT * FROM payments WHERE student = ? ORDER BY day", req.student)
    rows = [[when(r["day"]), f"{r['lessons']} óra", forint(r["amount"])] for r in paid]
    total = forint(sum(r["amount"] for r in paid))
    return Reply("Befizetések", table(["Dátum", "Csomag", "Összeg"], rows) + f"<p>Összesen: {total}</p>")


def profile(req: Request, note: str = "") -> Reply:
    me = req.rows("SELECT * FROM students WHERE code = ?", req.student)[0]
    return Reply("Adataim", f"""{note}<form method="post" action="/adataim">
        <label>E-mail <input name="email" type="email" value="{escape(me['email'])}" required></label>
        <label>Találkozási pont <input name="pickup" value="{escape(me['pickup'])}"></label>
        <label><input name="reminders" type="checkbox"{' checked' if me['reminders'] else ''}> Emlékeztetőt kérek</label>
        <button>Mentés</button></form>""")


def save_profile(req: Request) -> Reply:
    values = (req.args.get("email", ""), req.args.get("pickup", ""), "reminders" in req.args)
    req.rows("UPDATE students SET email = ?, pickup = ?, reminders = ? WHERE code = ?", *values, req.student)
    return profile(req, '<p role="status">Elmentve.</p>')
