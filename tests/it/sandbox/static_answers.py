"""Checks what the static server at $PROOFLOOP_URL answers."""

import http.client
import os
from urllib.parse import urlsplit

PAGE = {"Accept": "text/html"}
SCRIPT = {"Accept": "*/*", "Sec-Fetch-Dest": "script"}


def ask(path: str, headers: dict[str, str], method: str = "GET") -> str:
    connection = http.client.HTTPConnection(urlsplit(os.environ["PROOFLOOP_URL"]).netloc)
    connection.request(method, path, headers=headers)
    reply = connection.getresponse()
    assert reply.headers["Cache-Control"] == "no-cache"
    return f"{reply.status} {reply.headers['Location'] or reply.read().decode()}"


for answer, expected in [
    (ask("/shop/", PAGE), "200 Hello from index.html"),
    (ask("/shop", PAGE), "301 /shop/"),
    (ask("/shop/docs?a=1", PAGE), "301 /shop/docs/?a=1"),
    (ask("/shop/docs/", PAGE), "200 Hello from docs/index.html"),
    (ask("/shop/caf%C3%A9%20menu.html", PAGE), "200 Hello from café menu.html"),
    (ask("/shop/orders/7", PAGE), "200 Hello from index.html"),
    (ask("/shop/missing.js", SCRIPT), "404 Not found"),
    (ask("/shop/missing", SCRIPT), "404 Not found"),
    (ask("/index.html", PAGE), "404 Not found"),
    (ask("/shop/", PAGE, "POST"), "405 Method not allowed"),
    (ask("/shop/app.mjs", {"If-Modified-Since": "Fri, 01 Jan 2100 00:00:00 GMT"}), "200 Hello from app.mjs"),
    (ask("/shop/.secret", PAGE), "404 Not found"),
    (ask("/shop/%2Ehidden/page.html", PAGE), "404 Not found"),
    (ask("/shop/..%2Fproofloop.toml", SCRIPT), "404 Not found"),
    (ask("/shop/%00", SCRIPT), "404 Not found"),
    (ask("/shop/in", SCRIPT), "200 Hello from app.mjs"),
    (ask("/shop/out", SCRIPT), "404 Not found"),
    (ask("/shop/plain", SCRIPT), "404 Not found"),
]:
    assert answer == expected, f"{answer!r} instead of {expected!r}"
