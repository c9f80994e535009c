"""Puts a page into a form that the engine reads as the gate does."""

import json
import re
from base64 import b64encode
from dataclasses import replace

from httpx import Headers

from jsgate.features.html.document import as_utf8, page_encoding
from jsgate.features.html.media_types import declared_other_type
from jsgate.web.engines.light.cache import Answer
from jsgate.web.fetch.fetched import Fetched, FetchError

_CLOSED_ROOT = re.compile(rb"""(<template\s[^<>]{0,200}shadowrootmode\s*=\s*["']?)closed""")
"""Script cannot reach a closed root that the markup declares, so the engine is given an open one."""
_OLD_SCRIPT_TYPE = re.compile(
    rb"""(<script\s[^<>]{0,200}type=["']?) ?(?:text|application)/(?:x-)?(?:java|ecma|j)script[\d.]* ?(?=["'>])""",
    re.IGNORECASE,
)
"""Browsers run scripts of these types too, but the engine must be given the usual one."""
_DECLARING_BYTES = 1024
"""How far the engine looks for a page's encoding."""


def as_document(page: Fetched) -> Answer:
    """Raises `FetchError` for a response that is no page."""
    if page.location:
        return _move_to(page.location)
    if page.status in (204, 205) or declared_other_type(page.content_type):
        raise FetchError("bad_response", "the answer is no page")
    if page.is_html() and not _declares_legacy_encoding(page):
        headers = page.headers.copy()
        headers["content-type"] = "text/html; charset=utf-8"
        page = replace(page, headers=headers, body=as_utf8(page.body, page.content_type))
    body = _OLD_SCRIPT_TYPE.sub(rb"\1text/javascript", _CLOSED_ROOT.sub(rb"\1open", page.body))
    return Answer.of(replace(page, body=body))


def _declares_legacy_encoding(page: Fetched) -> bool:
    """Such a page keeps its bytes, since its scripts are read in the same encoding."""
    is_early = "charset" in f"{page.content_type} {page.body[:_DECLARING_BYTES]!r}".lower()
    return is_early and not page_encoding(page.body, page.content_type).startswith("utf")


def _move_to(url: str) -> Answer:
    """The engine must ask for a redirect's target itself, or it would keep the old address."""
    if not url.startswith(("http://", "https://")):
        raise FetchError("bad_url", "only HTTP is answered")
    target = json.dumps(url).replace("<", "\\u003c")
    stub = f"<script>location.replace({target})</script>"
    return Answer(200, Headers({"content-type": "text/html"}), b64encode(stub.encode()))
