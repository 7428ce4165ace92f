import os
import re
import secrets
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import money
import policy
import store
import views

SESSIONS = {}


class Handler(BaseHTTPRequestHandler):
    def page(self, body, status=200):
        data = views.render("layout", body=body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def redirect(self, to, session=None):
        self.send_response(303)
        self.send_header("Location", to)
        if session:
            self.send_header("Set-Cookie", f"sessao={session}; Path=/; HttpOnly; SameSite=Lax")
        self.end_headers()

    def login(self):
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("sessao")
        return SESSIONS.get(cookie.value) if cookie else None

    def do_GET(self):
        path, login = urlsplit(self.path).path, self.login()
        if path == "/entrar":
            return self.page(views.render("login", error=""))
        if not login:
            return self.redirect("/entrar")
        if path == "/":
            return self.page(views.my_claims([c for c in store.load() if c["owner"] == login]))
        if path == "/nova":
            return self.page(views.claim_form({}))
        if path == "/aprovacoes":
            pending = [c for c in store.load() if c["status"] == "pendente"]
            return self.page(views.approvals([c for c in pending if policy.can_decide(login, c)]))
        self.page("<h1>Página não encontrada</h1>", 404)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        login = self.login()
        if self.path == "/entrar":
            return self.sign_in(form)
        if not login:
            return self.redirect("/entrar")
        if self.path == "/nova":
            return self.create(login, form)
        if found := re.fullmatch(r"/despesas/(\d+)", self.path):
            return self.decide(login, int(found[1]), form)
        self.page("<h1>Página não encontrada</h1>", 404)

    def sign_in(self, form):
        user = store.USERS.get(form.get("login"))
        if not user or user["password"] != form.get("password"):
            return self.page(views.render("login", error=views.alert("Usuário ou senha incorretos.")))
        session = secrets.token_hex(16)
        SESSIONS[session] = form["login"]
        self.redirect("/", session)

    def create(self, login, form):
        claims = store.load()
        claim = {
            "id": max(c["id"] for c in claims) + 1,
            "owner": login,
            "title": form.get("title", "").strip(),
            "category": form.get("category"),
            "day": form.get("day", ""),
            "cents": money.parse(form.get("amount", "")),
            "status": "pendente",
        }
        if error := policy.problem(claims, claim):
            return self.page(views.claim_form(form, error))
        store.save([*claims, claim])
        self.redirect("/")

    def decide(self, login, number, form):
        claims = store.load()
        claim = next((c for c in claims if c["id"] == number and c["status"] == "pendente"), None)
        if not claim or not policy.can_decide(login, claim):
            return self.page("<h1>Acesso negado</h1>", 403)
        claim["status"] = "aprovada" if form.get("decision") == "sim" else "recusada"
        store.save(claims)
        self.redirect("/aprovacoes")


ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Handler).serve_forever()
