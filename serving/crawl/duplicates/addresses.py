"""Removes the "needless" parts of a URL, which do not change the page.

These are tracking parameters, session ids, anchors within a hash route, and the order of parameters. Well-known
names are listed here, and a crawl learns a site's other session and anchor parameters from its pages.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable
from hashlib import blake2b
from urllib.parse import unquote, urlsplit

from w3lib.url import canonicalize_url

# Parameters with exactly these names never select a page. With any other, the pages' content is compared.
_TRACKING = (
    "utm_source|utm_medium|utm_campaign|utm_term|utm_content|utm_id|gclid|dclid|gbraid|wbraid|gad_source|"
    "srsltid|fbclid|msclkid|yclid|ttclid|twclid|igshid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|mkt_tok"
)
_SESSION = "jsessionid|phpsessid|oscsid|zenid"
_NEEDLESS_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=|$)", re.IGNORECASE)
# Servlet containers append the session to the path, and ASP.NET makes a folder of it.
_SESSION_IN_PATH = re.compile(
    rf";(?:{_SESSION})=[^/;?#]*|/\((?:[A-Z]\([\w-]+\))*S\(\w{{24}}\)\)(?=/)", re.IGNORECASE
)
_SESSION_IN_QUERY = re.compile(rf"[?&](?:{_SESSION})=", re.IGNORECASE)
# `sid` is a story's id as often as a session's, so such names are learnt for each site. A session id has a long
# value, except for ColdFusion's `cfid` and `cftoken`.
_POSSIBLE_SESSION = re.compile(r"[^=]+=[\w-]{8,}|cf(?:id|token)=[\w-]+", re.IGNORECASE)
_SESSION_LIKE = re.compile(r"(?:s|\w*sid|\w*sess\w*)=[\w-]{16,}|cf(?:id|token)=[\w-]+", re.IGNORECASE)
_HAS_EXTRAS = re.compile(r"[?#;(]")


class Addresses:
    """`learnt` holds (place, parameter) pairs. The place is a host for a session id, and an app's URL for an anchor."""

    def __init__(self, learnt: Iterable[tuple[str, str]] = ()) -> None:
        self.learnt = set(learnt)

    def tidy(self, url: str) -> str:
        """The URL without its needless parts, and otherwise as it was written."""
        if not _HAS_EXTRAS.search(url):
            return url
        document, _, route = url.partition("#")
        host = _host(document)

        def is_session(parameter: str) -> bool:
            return (host, _name(parameter)) in self.learnt and bool(_POSSIBLE_SESSION.fullmatch(parameter))

        def is_anchor(parameter: str) -> bool:
            name, _, value = parameter.partition("=")
            return (document, name) in self.learnt and not value.isdecimal()

        document = _without(_SESSION_IN_PATH.sub("", document), is_session)
        route = _without(route.partition("#")[0], is_anchor)
        return document if route in ("", "/", "!", "!/") else f"{document}#{route}"

    def key(self, url: str) -> int:
        """Return a number that is equal for all the addresses of one page."""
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


def changing_sessions(
    url: str, links: Iterable[str], other: str, other_links: Iterable[str]
) -> set[tuple[str, str]]:
    """Return the (host, parameter) pairs that may be a session id, given two responses that may be one page.

    A session id appears in most of a page's links, with a different value in each response. That is also true
    of a shop's id or a language, but those values come from the page's own URL, and a session id does not.
    """
    mine, theirs = _common_parameters(url, links), _common_parameters(other, other_links)
    made_up = (
        {_name(parameter) for parameter in carried if parameter.partition("=")[2] not in address}
        for carried, address in ((mine - theirs, url), (theirs - mine, other))
    )
    well_known = {_name(parameter) for parameter in mine ^ theirs if _SESSION_LIKE.fullmatch(parameter)}
    return {(_host(url), name) for name in well_known | set.intersection(*made_up)}


def _common_parameters(url: str, links: Iterable[str]) -> set[str]:
    """Return the `name=value` pairs that a page adds to most of the paths that it links to on its own host."""
    own = [urlsplit(link) for link in links if _host(link) == _host(url)]
    pairs = {(link.path, parameter) for link in own for parameter in link.query.split("&")}
    most = max(1, len({link.path for link in own}) / 2)
    counts = Counter(parameter for _, parameter in pairs)
    return {
        parameter
        for parameter, count in counts.items()
        if count > most and _POSSIBLE_SESSION.fullmatch(parameter)
    }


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


def _host(url: str) -> str:
    return url.partition("//")[2].partition("/")[0]
