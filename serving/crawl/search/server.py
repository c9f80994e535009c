"""The search page, served on loopback."""

from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote

from jinja2 import Environment, PackageLoader

from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.serving.crawl.search.index import SearchIndex

_HITS_PER_PAGE = 10
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
_TEMPLATES.filters.update(unquote=unquote, number="{:,}".format)


def search_server(index: SearchIndex, port: int) -> ThreadingHTTPServer:
    """A server that is bound to the port and ready for `serve_forever`."""
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, index))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error}; name another with --port") from error


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, index: SearchIndex, *arguments: Any) -> None:
        self._index = index
        super().__init__(*arguments)

    def do_GET(self) -> None:
        path, _, fields = self.path.partition("?")
        # A site that points its own name at this address could otherwise read the crawl.
        if self.headers.get("Host", "").lower().partition(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, "Open the address that jsgate printed")
        elif path != "/":
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            asked = {name: values[0] for name, values in parse_qs(fields).items()}
            page = asked.get("page", "")
            self._answer(asked.get("q", ""), max(1, int(page[:6])) if page.isdecimal() else 1)

    def _answer(self, query: str, page: int) -> None:
        hits, count, error, status = [], 0, None, HTTPStatus.OK
        skip = (page - 1) * _HITS_PER_PAGE
        try:
            self._index.catch_up()
            hits, count = self._index.search(query, _HITS_PER_PAGE, skip), self._index.count(query)
        except (JsgateError, OSError) as fault:
            error = str(fault)
            status = (
                HTTPStatus.BAD_REQUEST if isinstance(fault, LimitError) else HTTPStatus.SERVICE_UNAVAILABLE
            )
        body = _TEMPLATES.get_template("page.html").render(
            crawl=self._index.folder.resolve().name,
            query=query,
            page=page,
            hits=hits,
            skip=skip,
            count=count,
            error=error,
        )
        self.send_response(status)
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode("utf-8", "replace"))

    def log_message(self, format: str, *args: Any) -> None:
        """What people search for is not logged."""
