"""The student portal of a driving school."""
import os
import secrets
import traceback
from collections.abc import Callable
from contextlib import closing
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import db
import pages

STATIC = Path(__file__).with_name("static")
SESSIONS: dict[str, str] = {}
MENU = {"/": "Óráim", "/idopontok": "Időpontok", "/karton": "Karton", "/befizetesek": "Befizetések", "/adataim": "Adataim"}
ROUTES: dict[str, Callable[[pages.Request], pages.Reply]] = {
    "GET /": pages.home,
    "GET /idopontok": pages.slots,
    "POST /foglalas": pages.book,
    "POST /lemondas": pages.cancel,
    "GET /karton": pages.logbook,
    "GET /befizetesek": pages.payments,
    "GET /adataim": pages.profile,
    "POST /adataim": pages.save_profile,
}
LOGIN = """<form method="post" action="/belepes"><label>Azonosító <input name="code" required></label>
    <label>PIN <input name="pin" type="password" required></label><button>Belépés</button></form>"""


def layout(reply: pages.Reply, student: str) -> str:
    links = "".join(f'<a href="{url}">{text}</a>' for url, text in MENU.items())
    nav = f'<nav>{links}</nav><form method="post" action="/kilepes"><button>Kilépés</button></form>' if student else ""
    return f"""<!doctype html><html lang="hu"><head><meta charset="utf-8"><title>{reply.title} – Zöld Hullám</title>
        <meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
        <link rel="stylesheet" href="/style.css"></head><body><header><b>Zöld Hullám Autósiskola</b>{nav}</header>
        <main><h1>{reply.title}</h1>{reply.body}</main></body></html>"""


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, body: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def dispatch(self, route: str, req: pages.Request, token: str, headers: dict[str, str]) -> pages.Reply:
        if route == "POST /belepes":
            found = req.rows("SELECT code FROM students WHERE code = ? AND pin = ?", req.args.get("code"), req.args.get("pin"))
            if not found:
                return pages.Reply("Belépés", '<p role="alert">Hibás azonosító vagy PIN.</p>' + LOGIN)
            token = secrets.token_hex(16)
            SESSIONS[token] = found[0]["code"]
            headers["Set-Cookie"] = f"sid={token}; Path=/; HttpOnly; SameSite=Lax"
            return pages.Reply(to="/")
        if not req.student:
            return pages.Reply("Belépés", LOGIN)
        if route == "POST /kilepes":
            SESSIONS.pop(token, None)
            return pages.Reply(to="/")
        return ROUTES[route](req) if route in ROUTES else pages.Reply("Nincs ilyen oldal", status=404)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/style.css":
            self.answer(200, (STATIC / "style.css").read_text(), {"Content-Type": "text/css"})
            return
        posted = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        args = dict(parse_qsl(posted or url.query, keep_blank_values=True))
        cookie = SimpleCookie(self.headers.get("Cookie", ""))
        token = cookie["sid"].value if "sid" in cookie else ""
        student = SESSIONS.get(token, "")
        headers: dict[str, str] = {}
        try:
            with closing(db.connect()) as con, con:
                reply = self.dispatch(f"{self.command} {url.path}", pages.Request(con, student, args), token, headers)
        except Exception:
            traceback.print_exc()
            reply = pages.Reply("Váratlan hiba", status=500)
        if reply.to:
            self.answer(303, "", {**headers, "Location": reply.to})
        else:
            self.answer(reply.status, layout(reply, student), headers)

    do_POST = do_GET


if __name__ == "__main__":
    if not db.FILE.exists():
        db.reset()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Handler).serve_forever()
