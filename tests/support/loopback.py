"""A real HTTP server on loopback whose pages a test sets."""

import contextlib
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    at: float


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.requests.append(Seen(self.command, self.path, self.headers, time.monotonic()))
        route = site.routes.get(self.path) or site.routes.get(self.path.partition("?")[0])
        with contextlib.suppress(ConnectionError):
            route(self) if route else self.reply("not found", 404)

    do_POST = do_GET

    def reply(self, body, status=200, content_type="text/html; charset=utf-8", headers=None):
        payload = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        sent = {"Content-Type": content_type, "Content-Length": len(payload), **(headers or {})}
        for name, value in sent.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass


class LoopbackSite(ThreadingHTTPServer):
    """`add` serves a fixed reply; `routes[path] = function(handler)` does anything else."""

    request_queue_size = 128

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__((host, port), _Handler)
        self.routes = {}
        self.requests = []

    def url(self, path="/"):
        return f"http://{self.server_address[0]}:{self.server_port}{path}"

    def add(self, path, body, status=200, content_type="text/html; charset=utf-8", headers=None):
        self.routes[path] = lambda handler: handler.reply(body, status, content_type, headers)
        return self.url(path)

    def paths(self):
        return [request.path for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.shutdown()
        self.server_close()
