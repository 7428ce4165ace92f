"""Serves a folder inside a Daytona sandbox by the same rules as proofloop's own static server.

Usage: static_site.py BOUNDARY FOLDER BASE_PATH FALLBACK, with the port in $PORT.
"""

from __future__ import annotations

import mimetypes
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

BOUNDARY, FOLDER = (Path(argument).resolve() for argument in sys.argv[1:3])
BASE_PATH, FALLBACK = sys.argv[3:5]
TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


def is_hidden(path: str) -> bool:
    return any(name.startswith(".") for name in path.split("/"))


def resolve(path: str) -> Path | None:
    """The real path, unless it is missing, hidden or outside the copy."""
    try:
        real = (FOLDER / path.lstrip("/")).resolve(strict=True)
        real.relative_to(BOUNDARY)
    except (OSError, ValueError):
        return None
    below = real.relative_to(FOLDER if FOLDER in (real, *real.parents) else BOUNDARY)
    return None if any(is_hidden(name) for name in below.parts) else real


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        raw_path, mark, query = self.path.partition("?")
        url_path = unquote(raw_path)
        path = url_path[len(BASE_PATH) :]
        is_served = url_path.startswith(BASE_PATH) and not is_hidden(path)
        real = resolve(path) if is_served else None
        is_folder = real is not None and real.is_dir()
        if url_path + "/" == BASE_PATH or (is_folder and not url_path.endswith("/")):
            self.reply(301, b"", Location=f"/{raw_path.lstrip('/')}/{mark}{query}")
        elif self.command not in ("GET", "HEAD"):
            self.reply(405, b"Method not allowed")
        else:
            choices = [resolve(path + "index.html") if is_folder else real]
            if is_served and FALLBACK and self.wants_page(path):
                choices.append(resolve(FALLBACK))
            self.send_file(next((file for file in choices if file and file.is_file()), None))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def wants_page(self, path: str) -> bool:
        by_a_tool = "Sec-Fetch-Dest" not in self.headers
        return "text/html" in self.headers.get("Accept", "") or (by_a_tool and not Path(path).suffix)

    def send_file(self, file: Path | None) -> None:
        if file is None:
            self.reply(404, b"Not found")
        else:
            kind = TYPES.get(file.suffix) or mimetypes.guess_type(file.name)[0] or "application/octet-stream"
            self.reply(200, file.read_bytes(), kind)

    def reply(self, status: int, body: bytes, kind: str = "text/html", **headers: str) -> None:
        self.send_response(status)
        common = {"Content-Type": kind, "Content-Length": str(len(body)), "Cache-Control": "no-cache"}
        for name, value in {**common, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_: object, **__: object) -> None:
        """The browser's own record of requests says it all."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if not FOLDER.is_dir():
    sys.exit(f"{FOLDER} is not in the copy. If git ignores it, name it in app.include or make it with app.build.")
Server(("", int(os.environ["PORT"])), Handler).serve_forever()
