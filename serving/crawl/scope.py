"""Which URLs a crawl visits, in what order, and which pages it keeps."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from unicodedata import normalize
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import without_login
from jsgate.features.html.words import UNSPACED
from jsgate.url_patterns import SiteList

HTML_TYPES = ("text/html", "application/xhtml+xml")

_SPACED_LETTER = rf"[^\W{UNSPACED}]"


@dataclass(frozen=True, slots=True)
class Rules:
    """What the user asked for. docs/crawl.md explains each field under the name of its flag."""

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
    def __init__(self) -> None:
        self._by_place: dict[tuple[str, int | None], str] = {}
        self._by_host: dict[str, str] = {}

    def add(self, url: str) -> None:
        host = _host_and_port(url)
        self._by_host[host] = max(url, self._by_host.get(host, url), key=_reach)
        self._by_place[place_of(url)] = self._by_host[host]

    def nearest(self, url: str) -> str:
        """A start URL on the same port and host, or else site, or an empty string."""
        return self._by_host.get(_host_and_port(url)) or self._by_place.get(place_of(url), "")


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
        """Take a start URL of this run, to which its credentials belong. A login is held here and nowhere else."""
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
        # The remaining limits are on links: a start page is often outside the part that is wanted.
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
        """1, 0 or -1."""
        return self._high.outranks(self._low, url) - self._low.outranks(self._high, url)

    def takes_type(self, content_type: str | None) -> bool:
        kind = (content_type or "text/html").partition(";")[0].strip().lower()
        return any(fnmatchcase(kind, wanted.lower()) for wanted in self.rules.content_type)

    def drops_text(self, text: str) -> bool:
        return bool(self._words) and _any_found(self._words, _fold(text))


def as_sitemap(url: str) -> str:
    """The name under which a URL is read for the pages that it lists. No page's URL has such a fragment."""
    return f"{url.partition('#')[0]}#sitemap"


def is_sitemap(url: str) -> bool:
    return url.partition("#")[2] == "sitemap"


def place_of(url: str) -> tuple[str, int | None]:
    """Another port is another service, most of all on localhost. Normalised URLs omit the usual ports."""
    return site_of(url), urlsplit(url).port


def _host_and_port(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].removeprefix("www.")


def _reach(start: str) -> tuple[bool, bool]:
    """One with a login comes first. What is meant for HTTP may go over HTTPS too, but not the other way."""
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
    """A pattern that does not match inside a longer word, in the scripts that put spaces between words."""
    phrase = _fold(phrase).strip()
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[-1]) else ""
    return before + r"\s+".join(map(re.escape, phrase.split())) + after
