"""Serves its folder, and takes the one form that is in it."""

import os
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

TOKEN = "not-guessed-by-anyone"


class Club(SimpleHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if form.get("csrf") != TOKEN:
            return self.send_error(403)
        if form.get("word") != "sesame":
            return self.send_error(401)
        self.send_response(303)
        self.send_header("Location", "/inside.html")
        return self.end_headers()


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Club).serve_forever()
