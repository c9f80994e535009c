"""A page's scripts, and what it shows to a client that runs none."""

import re
from collections import Counter
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList
from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.signals.version_1.vocabulary import (
    ADDRESSES,
    CODE,
    NAMES,
    PHRASES,
    TRACKING,
    estimate_words,
    folded,
    tokens_of,
)

_ROLES = {
    "module": "module$",
    "compiled": "babel|jsx",
    "classic": "^$|(?:java|ecma|live|j)script|py(?:thon)?$|lazy",
    "linked_data": r"ld\+json",
    "state": "json",
    "template": "templ|html|handlebars|markdown",
}
_HOST = re.compile(r"\s*(?:https?:)?//([^/:?#]+)")
_BUILD_FOLDERS = {"_next", "_nuxt", "_astro", "_app"}
_VENDOR_FOLDERS = {"vendor", "vendors", "lib", "libs", "plugins", "third-party", "site_libs", "node_modules"}
_BUNDLE = re.compile(
    r"chunk|bundle|runtime|"
    r"(?:^|[._-])(?:(?=[a-zA-Z]*\d[a-zA-Z]*\d)[\da-zA-Z]{7,32}|(?=[a-z_]*[A-Z]\w*[A-Z])\w{8})(?:\.min)?\.m?js$"
)
_STATE = re.compile(
    r"\s*+(?:\(?self\.__next_f|(?:window|self)(?:\.|\[[\"'])_\w++[\"'\]]*\s*=\s*(?:[{\[(\"']|JSON\.parse))"
)
_READ_PER_SCRIPT = 30_000
_READ_PER_PAGE = 60_000
_SNIPPET = 2500
_NOT_TEXT = re.compile(r"<(style|script)\b.*?(?:</\1|\Z)[^<>]*+>?|<[^<>]*+>", re.I | re.S)
_PIXEL = re.compile(rb"(?:width|height)=[\"']?[01]\b|display: ?none|googletagmanager")
_NOTICE_WORDS = 120
_suffixes = cache(PublicSuffixList)


class Scripts:
    """With `skim`, inline code is counted but not read."""

    def __init__(self, nodes: list[LexborNode], url: str | None, *, skim: bool) -> None:
        self.names: set[str] = set()
        """The words in the names of the page's own scripts, libraries and bundles aside."""
        self.inline: list[str] = []
        self.state: list[str] = []
        self.linked_data: list[str] = []
        self.marks: list[str] = []
        self.counts: Counter[str] = Counter()
        self._code: list[bytes] = []
        self._unread = 0 if skim else _READ_PER_PAGE
        self._site = ""
        with suppress(ValueError):
            self._site = _site_of(urlsplit(url or "").hostname or "")
        for node in nodes:
            self.counts.update(self._add(node))
        self.code = b"\n".join(self._code)
        self.does = CODE.count(self.code)

    def mentions(self, element_id: str) -> bool:
        return any(folded(element_id + quote) in self.code for quote in "'\"")

    def _add(self, node: LexborNode) -> list[str]:
        """Take in one script, and give its traits."""
        attributes = node.attributes
        kind = (attributes.get("type") or "")[:80].strip().lower()
        role = next((role for role, pattern in _ROLES.items() if re.search(pattern, kind)), "data")
        if "id" in attributes:
            self.marks.append(f"#{attributes['id']} data-ssr={attributes.get('data-ssr')}")
        if role in ("classic", "module", "compiled"):
            address = attributes.get("src") or attributes.get("data-src")
            traits = self._add_file(address[:200]) if address else [self._add_inline(node.text())]
            return [role, "runnable", *traits]
        if role == "linked_data":
            self.linked_data.append(node.text())
        elif role == "state":
            self.state.append(text := node.text())
            self.marks.append(text[:200] + text[-400:])
        return [role]

    def _add_inline(self, text: str) -> str:
        self.inline.append(text)
        self.marks.append(text[:120])
        if _STATE.match(text[:_SNIPPET]):
            self.state.append(text)
            return "state"
        if not self._unread:
            return "unread"
        dense = text.count("\n", 0, _SNIPPET) < 4
        if (len(text) < _SNIPPET or dense) and TRACKING.count(folded(text[:600])):
            return "tracker"
        if len(text) > _SNIPPET and dense:
            return "minified"
        self._code.append(folded(text[: min(_READ_PER_SCRIPT, self._unread)]))
        self._unread = max(0, self._unread - len(self._code[-1]))
        return "own_code"

    def _add_file(self, address: str) -> list[str]:
        self.marks.append(address)
        known = ["external", *ADDRESSES.count(folded(address))]
        if "tracker" in known:
            return known
        if (host := _HOST.match(address)) and _site_of(host[1]) != self._site:
            return [*known, "third_party"]
        path, _, name = address.partition("?")[0].rpartition("/")
        folders, words = set(path.split("/")), tokens_of(name.removesuffix(".js"))
        is_built = folders & _BUILD_FOLDERS or _BUNDLE.search(name)
        if is_built and not name.startswith(("jquery", "bootstrap")):
            return [*known, "own", "bundle"]
        if words & NAMES["library"] or folders & _VENDOR_FOLDERS:
            return [*known, "own", "library"]
        self.names |= words - NAMES["generic"]
        purposes = {
            "loader": words & NAMES["loader"] or "data" in folders,
            "subject": words & NAMES["subject"],
            "boilerplate": words & (NAMES["boilerplate"] | NAMES["include"]),
        }
        return [*known, "own", "custom", *filter(purposes.get, purposes)]


def _site_of(host: str) -> str:
    host = host.lower().rstrip(".")
    with suppress(ValueError):
        return str(ip_address(host))
    return _suffixes().privatesuffix(host) or host


class Noscript:
    def __init__(self, nodes: list[LexborNode]) -> None:
        markup = "\n".join(node.text() for node in nodes)
        lowered, text = folded(markup), _NOT_TEXT.sub(" ", markup)
        if "&" in text:
            text = LexborHTMLParser(text.replace("<", "&lt;")).text()
        self.words = estimate_words(text)
        self.links = lowered.count(b"<a ")
        self.pixel = _PIXEL.search(lowered, 0, 4000) is not None
        self.asks_for_js = (b"http-equiv" in lowered and b"refresh" in lowered) or (
            self.words < _NOTICE_WORDS and PHRASES.count(folded(text)).keys() >= {"javascript", "enable"}
        )
