"""A fishing club's catch diary."""
import os
import re
import threading
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import db
import rules
import views

HOME = "/saaliit"
LOCK = threading.Lock()


def local_path(target):
    return target if re.fullmatch(r"/(?!/)[\w/?=&%.-]*", target or "", re.ASCII) else HOME


class Handler(BaseHTTPRequestHandler):
    def send(self, status, body="", kind="text/html", headers=()):
        data = body.encode()
        self.send_response(status)
        for header in [("Content-Type", f"{kind}; charset=utf-8"), ("Content-Length", len(data)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def show(self, title, body, status=200):
        self.send(status, views.page(title, self.user, body))

    def redirect(self, target, token=None):
        cookie = [("Set-Cookie", f"istunto={token}; Path=/; HttpOnly; SameSite=Lax")] if token else []
        self.send(303, headers=[("Location", target), *cookie])

    def do_GET(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        self.form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        self.posted = self.command == "POST"
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("istunto")
        self.token = cookie.value if cookie else ""
        with LOCK:
            self.user = db.session_user(self.token)
            self.route(url.path)

    do_POST = do_GET

    def route(self, path):
        if path == "/tyyli.css":
            return self.send(200, (Path(__file__).parent / "static/tyyli.css").read_text(), "text/css")
        if path == "/":
            return self.redirect(HOME)
        if path == "/kirjaudu":
            return self.sign_in()
        if path == "/liity":
            return self.join()
        if path == "/ulos" and self.posted:
            db.close_session(self.token)
            return self.redirect("/kirjaudu")
        if not path.startswith(("/saaliit", "/kisa")):
            return self.show("Sivua ei löydy", "", 404)
        if not self.user:
            return self.redirect("/kirjaudu?" + urlencode({"jatka": self.path}))
        if path == "/kisa":
            year = self.query.get("vuosi", "2026")
            return self.show("Kausikisa", views.standings(db.standings(year), year))
        if path == "/saaliit":
            catches = db.diary(self.user["id"], self.query.get("laji"), self.query.get("vuosi"))
            return self.show("Omat saaliit", views.diary(catches, db.species(), self.query))
        if path == "/saaliit/uusi":
            return self.edit(None)
        match = re.fullmatch(r"/saaliit/(\d+)(/poista)?", path)
        catch = match and db.own_catch(self.user["id"], match[1])
        if not catch:
            return self.show("Saalista ei löydy", "", 404)
        if match[2] and self.posted:
            db.delete_catch(catch["id"])
            return self.redirect(HOME)
        return self.edit(catch)

    def sign_in(self):
        target = local_path(self.query.get("jatka"))
        if not self.posted:
            return self.show("Kirjautuminen", views.sign_in(target))
        name = self.form.get("tunnus", "").strip().lower()
        user = db.user_named(name)
        if user and db.password_ok(user, self.form.get("salasana", "")):
            return self.redirect(target, db.open_session(user["id"]))
        self.show("Kirjautuminen", views.sign_in(target, name, ["Väärä tunnus tai salasana."]))

    def join(self):
        name, password = self.form.get("tunnus", "").strip().lower(), self.form.get("salasana", "")
        if not self.posted:
            errors = []
        elif not name or db.user_named(name):
            errors = ["Tunnus ei ole vapaana."]
        elif len(password) < 8:
            errors = ["Salasanassa on oltava vähintään 8 merkkiä."]
        else:
            return self.redirect(HOME, db.open_session(db.add_user(name, password)))
        self.show("Uusi jäsen", views.join(name, errors))

    def edit(self, old):
        form, errors = self.form, []
        if self.posted:
            catch, errors = rules.read_catch(form)
            if not errors:
                if old:
                    db.update_catch(old["id"], catch)
                else:
                    db.add_catch(self.user["id"], catch)
                return self.redirect(HOME)
        elif old:
            form = {"laji": old["species_id"], "vesi": old["water_id"], "pvm": old["day"]}
            form |= {"pituus": str(old["cm"]), "paino": f"{old['grams'] / 1000:g}".replace(".", ",")}
            if old["released"]:
                form["vapautettu"] = "on"
        self.show("Muokkaa saalista" if old else "Uusi saalis", views.catch_form(form, db.species(), db.waters(), errors))


if __name__ == "__main__":
    db.setup()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Handler).serve_forever()
