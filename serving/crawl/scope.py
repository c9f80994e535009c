"""Which URLs a crawl visits, in what order, and which pages it keeps."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from unicodedata import normalize
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.features.html.words import UNSPACED
from jsgate.url_patterns import SiteList
from jsgate.web.fetch.cookies import session_of

HTML_TYPES = ("text/html", "application/xhtml+xml")

_SPACED_LETTER = rf"[^\W{UNSPACED}]"


@dataclass(frozen=True, slots=True)
class Rules:
    """What the user asked for. `jsgate crawl --help` explains each field under the name of its flag."""

    allow_site: Sequence[str] = ()
    deny_site: Sequence[str] = ()
    high_priority: Sequence[str] = ()
    low_priority: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    max_depth: int | None = None
    max_dir_depth: int | None = None
    content_type: Sequence[str] = HTML_TYPES
    drop_word: Sequence[str] = ()
    max_pages: int | None = None
    revisit_after: float | None = None
    """In seconds."""
    sitemaps: bool = True
    robots_tags: bool = True


class _Starts:
    """Start URLs, looked up by the host or the site of another URL."""

    def __init__(self) -> None:
        self._by_place: dict[tuple[str, int | None], str] = {}
        self._by_host: dict[str, str] = {}

    def add(self, url: str) -> None:
        host = _host_and_port(url)
        self._by_host[host] = max(url, self._by_host.get(host, url), key=_credential_rank)
        self._by_place[session_of(url)] = self._by_host[host]

    def nearest(self, url: str) -> str:
        """Return a start URL on the same host and port, or else on the same site and port, or else ""."""
        return self._by_host.get(_host_and_port(url)) or self._by_place.get(session_of(url), "")


class Scope:
    def __init__(self, rules: Rules, max_redirects: int) -> None:
        self.rules = rules
        self._max_redirects = max_redirects
        self._starts, self._named = _Starts(), _Starts()
        self.waiting_for_login: set[str] = set()
        """The hosts whose start URL had a login in an earlier run, and which this run does not name."""
        self._allowed, self._denied = SiteList(rules.allow_site), SiteList(rules.deny_site)
        self._high, self._low = SiteList(rules.high_priority), SiteList(rules.low_priority)
        self._include, self._exclude = _compile(rules.include), _compile(rules.exclude)
        self._words = _compile(_whole_word(word) for word in rules.drop_word if word.strip())
        for kind in rules.content_type:
            if not re.fullmatch(r"[\w*]+/[\w.+*-]+|\*", kind):
                raise InputError(f"{kind!r} is not a content type; write text/html or text/*, for example")

    def start_at(self, url: str, *, needs_login: bool = False) -> None:
        """Take the site of a start URL into the crawl."""
        self._starts.add(url)
        if needs_login:
            self.waiting_for_login.add(_host_and_port(url))

    def name(self, url: str) -> None:
        """Add a start URL of this run, which gets the run's credentials. Its login is kept here and nowhere else."""
        self.start_at(without_login(url))
        self._named.add(url)
        self.waiting_for_login.discard(_host_and_port(url))

    def start_for(self, url: str) -> str:
        return self._starts.nearest(url)

    def named_url(self, url: str) -> str:
        """The start URL of this run that says which credentials a request gets. It may hold a login."""
        return self._named.nearest(url)

    def exclusion(self, url: str, depth: int, redirects: int) -> str | None:
        """Why a URL is not to be fetched, or None."""
        if url in self._denied:
            return "denied_site"
        if not self.start_for(url) and url not in self._allowed:
            return "other_site"
        if self.waiting_for_login and _host_and_port(url) in self.waiting_for_login:
            return "needs_login"
        if redirects > self._max_redirects:
            return "too_many_redirects"
        if is_sitemap(url):
            if not self.rules.sitemaps:
                return "no_sitemaps"
            return "depth" if _exceeds(depth + 1, self.rules.max_depth) else None
        # The remaining limits apply only to links, since a start page is often outside the part that is wanted.
        if depth == 0:
            return None
        if _exceeds(depth, self.rules.max_depth):
            return "depth"
        if _exceeds(urlsplit(url).path.count("/") - 1, self.rules.max_dir_depth):
            return "dir_depth"
        if _any_found(self._exclude, url) or (self._include and not _any_found(self._include, url)):
            return "pattern"
        return None

    def priority(self, url: str) -> int:
        """Return 1 for a site of high priority, -1 for one of low priority, and otherwise 0."""
        return self._high.outranks(self._low, url) - self._low.outranks(self._high, url)

    def takes_type(self, content_type: str | None) -> bool:
        kind = (content_type or "text/html").partition(";")[0].strip().lower()
        return any(fnmatchcase(kind, wanted.lower()) for wanted in self.rules.content_type)

    def drops_text(self, text: str) -> bool:
        return bool(self._words) and _any_found(self._words, _fold(text))


def as_sitemap(url: str) -> str:
    """Mark a URL as a sitemap for the store. Pages cannot clash with this, since they lose such fragments."""
    return f"{url.partition('#')[0]}#sitemap"


def is_sitemap(url: str) -> bool:
    return url.partition("#")[2] == "sitemap"


def _host_and_port(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].removeprefix("www.")


def _credential_rank(start: str) -> tuple[bool, bool]:
    """Rank the start URLs of one host by how many requests their credentials may go with.

    One with a login ranks highest. Then `http:` beats `https:`, since its credentials may be sent over both.
    """
    return start != without_login(start), start.startswith("http:")


def _exceeds(value: int, limit: int | None) -> bool:
    return limit is not None and value > limit


def _compile(patterns: Iterable[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise InputError(f"{error.pattern!r} is not a regular expression: {error}") from None


def _any_found(patterns: Iterable[re.Pattern[str]], text: str) -> bool:
    return any(pattern.search(text) for pattern in patterns)


def _fold(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _whole_word(phrase: str) -> str:
    """Make a pattern that does not match inside a longer word, in languages that put spaces between words."""
    phrase = _fold(phrase).strip()
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[-1]) else ""
    return before + r"\s+".join(map(re.escape, phrase.split())) + after
