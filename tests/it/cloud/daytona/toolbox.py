"""The toolbox of one stand-in sandbox. It really runs what it is asked to.

It serves the listening socket that is its stdout, until its stdin closes. A 400 means that the contract was broken.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl

LINES_PER_PAGE = 25
TAG = "STAND_IN_TAG"
processes = {}


class Breach(Exception):
    pass


def require(holds, complaint):
    if not holds:
        raise Breach(complaint)


def only(fields, *known):
    require(set(fields) <= set(known), f"{sorted(fields)} is more than {known}")


class Process:
    def __init__(self, body):
        only(body, "argv", "shellCommand", "cwd", "env", "timeoutMs", "name", "tag", "keepLogs")
        require(("argv" in body) != ("shellCommand" in body), "give one of argv and shellCommand")
        require(re.fullmatch(r"[\w.-]{1,128}", body.get("tag", "none")), "the tag is no safe identifier")
        self.record = {"id": f"p{os.urandom(6).hex()}", "state": "running", "tag": body.get("tag")}
        self.output, self.ended = tempfile.NamedTemporaryFile(), threading.Event()
        self.child = subprocess.Popen(
            body.get("argv") or ["sh", "-c", body["shellCommand"]],
            cwd=body.get("cwd", Path.home()),
            env={**os.environ, **body.get("env", {}), TAG: body.get("tag", "")},
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.output,
            start_new_session=True,
        )
        processes[self.record["id"]] = self
        limit = threading.Timer(body.get("timeoutMs", 0) / 1000 or 3600, self.time_out)
        limit.start()
        threading.Thread(target=self.watch, args=[limit]).start()

    def time_out(self):
        self.record["reason"] = "timed_out"
        os.killpg(self.child.pid, signal.SIGKILL)

    def watch(self, limit):
        code = self.child.wait()
        limit.cancel()
        signalled = {"reason": "signaled", "signal": signal.Signals(-code).name} if code < 0 else None
        self.record = {**(signalled or {"reason": "exited", "exitCode": code}), **self.record, "state": "terminal"}
        self.ended.set()

    def logs(self, cursor):
        has_ended = self.ended.is_set()
        with open(self.output.name, "rb") as output:
            output.seek(int(cursor or 0))
            lines = [output.readline().decode(errors="replace") for _ in range(LINES_PER_PAGE)]
            frames = [{"channel": "stdout", "data": line} for line in lines if line]
            return {"frames": frames, "nextCursor": str(output.tell()), "eof": has_ended and not output.read(1)}


def kill_tagged(tag):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"{TAG}={tag}".encode() in (process / "environ").read_bytes().split(b"\0"):
                os.kill(int(process.name), signal.SIGKILL)
                while process.exists():
                    time.sleep(0.002)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, reply = self.route(path.split("/")[1:], dict(parse_qsl(query)), body)
        except Breach as breach:
            status, reply = 400, {"code": "BAD_REQUEST", "message": str(breach)}
        except FileNotFoundError as error:
            status, reply = 404, {"code": "NOT_FOUND", "message": str(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST = answer

    def route(self, path, query, body):
        match self.command, *path:
            case "POST", "files", "upload":
                require(query["path"].startswith("/"), "the path must be absolute")
                head, _, rest = body.partition(b"\r\n\r\n")
                require(b'name="file"' in head, "the part must be called file")
                Path(query["path"]).write_bytes(rest[: rest.rindex(b"\r\n--" + self.headers.get_boundary().encode())])
                return 200, {}
            case "GET", "files", "download":
                return 200, Path(query["path"]).read_bytes()
            case "GET", "port", port, "in-use":
                require(3000 <= int(port) <= 9999, "the port is out of range")
                with socket.socket() as probe:
                    return 200, {"isInUse": probe.connect_ex(("127.0.0.1", int(port))) == 0}
            case "POST", "processes":
                only(query, "waitMs", "logs")
                require("waitMs" in query or "logs" not in query, "logs needs waitMs")
                process = Process(json.loads(body))
                # Like a gateway with little patience, this answers long before the wait is over.
                process.ended.wait(min(int(query.get("waitMs", 0)) / 1000, 0.2))
                return 201, {**process.record, **({"logs": process.logs(None)} if "logs" in query else {})}
            case "GET", "processes":
                return 200, {"items": [it.record for it in list(processes.values()) if it.record["tag"] == query["tag"]]}
            case "POST", "processes:kill":
                only(json.loads(body), "tag", "timeoutMs")
                kill_tagged(json.loads(body)["tag"])
                return 200, {"processIds": []}
            case "GET", "processes", id:
                return 200, processes[id].record
            case "GET", "processes", id, "wait":
                has_ended = processes[id].ended.wait(min(int(query["timeoutMs"]) / 1000, 0.5))
                return 200, {"reason": processes[id].record["reason"] if has_ended else "timed_out"}
            case "GET", "processes", id, "logs":
                only(query, "cursor", "limit", "encoding")
                return 200, processes[id].logs(query.get("cursor"))
            case "POST", "processes", id, "signals":
                only(json.loads(body), "signal", "escalateAfterMs")
                if processes[id].ended.is_set():
                    return 409, {"message": "the process has ended"}
                os.killpg(processes[id].child.pid, signal.Signals[json.loads(body)["signal"]])
                return 200, {}
        raise Breach("there is no such route")

    def do_CONNECT(self):
        """Joins the preview proxy to a port of this sandbox's own network."""
        with suppress(OSError), socket.create_connection(("127.0.0.1", int(self.path))) as app:
            self.wfile.write(b"+")

            def forward():
                with suppress(OSError, ValueError):
                    while data := self.connection.recv(65536):
                        app.sendall(data)

            threading.Thread(target=forward).start()
            shutil.copyfileobj(app.makefile("rb", buffering=0), self.wfile)

    def log_message(self, *_):
        pass


def serve(connection):
    with suppress(OSError), connection:
        Handler(connection, "", None)
        connection.shutdown(socket.SHUT_RDWR)


def accept(listener):
    while True:
        threading.Thread(target=serve, args=[listener.accept()[0]]).start()


threading.Thread(target=accept, args=[socket.socket(fileno=1)]).start()
sys.stdin.read()
os._exit(0)
