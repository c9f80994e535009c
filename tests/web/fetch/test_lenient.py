"""Responses that break the rules of HTTP, and that Chromium reads all the same."""

import time

import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fetching import fetch

from jsgate.web.fetch.lenient import mend_head

OK = b"HTTP/1.1 200 OK\r\n"
END = b"Content-Type: text/html\r\nContent-Length: 4\r\n\r\npage"
ODD = {
    "a space before the colon": OK + END.replace(b"Type:", b"Type :"),
    "a space within a name": OK + b"X Powered By: tides\r\n" + END,
    "a name outside ASCII": OK + b"Cl\xe9: 1\r\n" + END,
    "a line with no colon": OK + b"Warning from the script\r\n" + END,
    "a folded line": OK + END.replace(b"Type: ", b"Type:\r\n "),
    "bare line feeds": (OK + END).replace(b"\r", b""),
    "a blank line first": b"\r\n" + OK + END,
    "a loose status line": b"http/1.1  200\r\n" + END,
    "an unknown transfer coding": OK + b"Transfer-Encoding: identity\r\n" + END,
    "a length that is no number": OK + END.replace(b"4", b"unknown"),
    "chunked twice": OK
    + b"Transfer-Encoding: chunked\r\n" * 2
    + b"Content-Type: text/html\r\n\r\n4\r\npage\r\n0\r\n\r\n",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink : </a>\r\n\r\n" + OK + b"A : b\r\n" + END,
}


def serve_raw(site, response, path="/"):
    def send(handler):
        handler.wfile.write(response[:30])
        time.sleep(0.01)
        handler.wfile.write(response[30:])

    site.routes[path] = send
    return site.url(path)


@pytest.mark.parametrize("oddity", ODD)
def test_a_page_is_read_in_spite_of(site, oddity):
    page = fetch(serve_raw(site, ODD[oddity]), obey_robots=False)
    assert (page.status, page.content_type, page.body, page.truncated) == (200, "text/html", b"page", False)


def test_what_is_not_http_stays_an_error(site):
    assert fetch(serve_raw(site, b"SSH-2.0-server\r\n\r\n"), obey_robots=False).code == "connection"


@pytest.mark.parametrize(
    ("location", "requested"),
    [
        (b"/r\xe9sum\xe9?q=\xe9", "/r%E9sum%E9?q=%E9"),
        ("/résumé".encode(), "/r%C3%A9sum%C3%A9"),
        (b"/a b|c?d=%zz[]", "/a%20b|c?d=%zz[]"),
        (b"\\next?", "/next?"),
    ],
)
def test_a_redirect_is_followed_to_the_bytes_that_it_names(site, location, requested):
    url = serve_raw(site, b"HTTP/1.1 302 Found\r\nLocation: %b\r\nServer: \xff\r\n\r\n" % location)
    fetch(url, obey_robots=False)
    assert site.paths() == ["/", requested]


@pytest.mark.parametrize(
    "label", [b"Content-Encoding: gzip", b"Content-Length: 999", b"Transfer-Encoding: chunked"]
)
def test_a_redirects_body_is_ignored_however_it_is_labelled(site, label):
    site.add("/next", "page")
    url = serve_raw(site, b"HTTP/1.1 301 Moved\r\nLocation: /next\r\n%b\r\n\r\nIt has moved." % label)
    assert (fetch(url, obey_robots=False).body, site.paths()) == (b"page", ["/", "/next"])


@given(st.lists(st.lists(st.sampled_from([bytes([c]) for c in b"aZ: \t\r\0\v\x7f\xe9(,"])).map(b"".join)))
def test_any_header_lines_are_mended_into_a_head_that_the_strict_parser_takes(lines):
    parser = h11.Connection(h11.CLIENT)
    parser.receive_data(mend_head(OK + b"\r\n".join([*lines, b"Kept: yes", b"", b""])))
    assert (b"kept", b"yes") in parser.next_event().headers
