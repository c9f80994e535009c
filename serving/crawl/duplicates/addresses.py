"""The parts of a URL that do not change the page: tracking, session ids, anchors and parameter order."""

import re
from collections.abc import Callable, Container, Iterable
from hashlib import blake2b
from urllib.parse import unquote, urlsplit

from w3lib.url import canonicalize_url

# Only names that never choose a page. `ref` and `source` often do, and are left to the page's content.
_TRACKING = (
    r"(?:utm|mtm|hsa)_\w+|(?:pk|piwik)_(?:campaign|kwd|keyword|source|medium|content|cid)|"
    r"(?:g|d|fb|y|ys|tw|tt)clid|msclkid|[gw]braid|gclsrc|gad_source|gad_campaignid|srsltid|igshid|li_fat_id|"
    r"mc_[ce]id|_g[al]|_hs(?:enc|mi)|__hs(?:tc|sc|fp)|hsctatracking|mkt_tok|vero_(?:id|conv)|"
    r"oly_(?:anon|enc)_id|s_kwcid|ref_src|_openstat"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
_NEEDLESS_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=|$)", re.IGNORECASE)
# Servlet containers append the session to the path, and ASP.NET makes a folder of it.
_SESSION_IN_PATH = re.compile(
    rf";(?:{_SESSION})=[^/;?#]*|/\((?:[A-Z]\([\w-]+\))*S\(\w{{24}}\)\)(?=/)", re.IGNORECASE
)
_SESSION_IN_QUERY = re.compile(rf"[?&](?:{_SESSION})=", re.IGNORECASE)
# `sid` is as often a story's id as a session's, so a site has to show which it is.
_POSSIBLE_SESSION = re.compile(r"(s|\w*sid|\w*sess\w*)=[\w-]{16,}", re.IGNORECASE)
_HAS_EXTRAS = re.compile(r"[?#;(]")


class Addresses:
    """`learnt` holds the parameters that proved needless, each with its host or its app's address."""

    def __init__(self, learnt: Iterable[tuple[str, str]] = ()) -> None:
        self.learnt = set(learnt)

    def tidy(self, url: str) -> str:
        """The URL without its needless parts, and otherwise as it was written."""
        if not _HAS_EXTRAS.search(url):
            return url
        document, _, route = url.partition("#")
        host = urlsplit(document).netloc

        def is_session(parameter: str) -> bool:
            match = _POSSIBLE_SESSION.fullmatch(parameter)
            return bool(match and (host, match[1]) in self.learnt)

        def is_anchor(parameter: str) -> bool:
            name, _, value = parameter.partition("=")
            return (document, name) in self.learnt and not value.isdecimal()

        document = _without(_SESSION_IN_PATH.sub("", document), is_session)
        route = _without(route.partition("#")[0], is_anchor)
        return document if route in ("", "/", "!", "!/") else f"{document}#{route}"

    def key(self, url: str) -> int:
        """Equal for the addresses of one page."""
        document, _, route = self.tidy(url).partition("#")
        path, _, query = route.partition("?")
        route = f"{path}?{'&'.join(sorted(query.split('&'), key=_name))}"
        names = list(map(_name, document.partition("?")[2].split("&")))
        # w3lib also sorts the values of a repeated name, whose order may matter, as a journey's stops do.
        if ("?" in document or "%" in document) and len(set(names)) == len(names):
            document = canonicalize_url(document)
        return int.from_bytes(blake2b(f"{document}#{route}".encode(), digest_size=8).digest(), signed=True)

    def anchor_parameters(
        self, url: str, links: Iterable[str], headings: Container[str]
    ) -> set[tuple[str, str]]:
        """The parameters by which an app's page links to its own headings, as in `#/guide?id=install`."""
        page = self.tidy(url)
        found = set()
        for link in links:
            document, _, route = link.partition("#")
            path, _, query = route.partition("?")
            name, _, value = query.partition("=")
            if (
                unquote(value) in headings
                and not value.isdecimal()
                and self.tidy(f"{document}#{path}") == page
            ):
                found.add((self.tidy(document), name))
        return found

    def session_parameters(self, url: str, original: str) -> set[tuple[str, str]]:
        """Given two addresses of equal content, the session ids that are all that sets them apart."""
        one, other = urlsplit(self.tidy(url)), urlsplit(self.tidy(original))
        if one._replace(query="") != other._replace(query=""):
            return set()
        differing = (set(one.query.split("&")) ^ set(other.query.split("&"))) - {""}
        matches = [match for parameter in differing if (match := _POSSIBLE_SESSION.fullmatch(parameter))]
        return {(one.netloc, match[1]) for match in matches} if len(matches) == len(differing) else set()


def without_any_session(url: str) -> str:
    """Less all that may be tracking or a session id, so that it is the same whatever has been learnt."""
    if not _HAS_EXTRAS.search(url):
        return url
    document, mark, route = _SESSION_IN_PATH.sub("", url).partition("#")
    return _without(document, lambda parameter: bool(_POSSIBLE_SESSION.fullmatch(parameter))) + mark + route


def has_session_id(url: str) -> bool:
    return bool(_SESSION_IN_PATH.search(url) or _SESSION_IN_QUERY.search(url))


def _without(address: str, is_needless: Callable[[str], bool]) -> str:
    path, mark, query = address.partition("?")
    if not mark:
        return address
    kept = [part for part in query.split("&") if not (_NEEDLESS_PARAMETER.match(part) or is_needless(part))]
    return f"{path}?{'&'.join(kept)}" if any(kept) else path


def _name(parameter: str) -> str:
    return parameter.partition("=")[0]
