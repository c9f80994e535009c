"""The rules for a page's own requests that hold in every engine. Nothing here needs Playwright."""

from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from jsgate.features.content.unanswered import went_unanswered
from jsgate.features.html.sites import site_of
from jsgate.features.html.trackers import BLOCKABLE_HOSTS
from jsgate.web.fetch.cookies import merge_cookies
from jsgate.web.fetch.fetched import is_passing

MOST_NOTES = 100

_BROWSER_HEADERS = frozenset({"user-agent", "accept-language", "referer", "origin", "cookie"})
_OVERLOADED = frozenset({"status_429", "status_502", "status_503", "status_504"})


def is_skipped_tracker(url: str, site: str, load: Collection[str]) -> bool:
    """Whether to skip a request from a page of `site`, because a known analytics or advertising host serves it."""
    labels = (urlsplit(url).hostname or "").split(".")
    is_tracker = any(".".join(labels[start:]) in BLOCKABLE_HOSTS for start in range(len(labels)))
    return is_tracker and "trackers" not in load and site_of(url) != site


def with_user_headers(own: Mapping[str, str], users: Mapping[str, str], *, by_script: bool) -> dict[str, str]:
    """A request's own headers with the user's added. Names are in lower case.

    What a script has put on its own request, such as a token, outranks the user's header.
    """
    headers = {**own, **users}
    if "cookie" in users:
        headers["cookie"] = merge_cookies(users["cookie"], own.get("cookie"))
    return headers | {name: own[name] for name in own.keys() - _BROWSER_HEADERS if by_script}


def without_query(url: str) -> str:
    """The address to record for a request. The query is left out, since it often holds a key."""
    return url.partition("?")[0][:2000]


class FailedRequests:
    """The requests of one render that failed. Causes are the fetcher's, such as `dns` and `status_503`."""

    def __init__(self) -> None:
        self.refused: list[tuple[str, str]] = []
        self.missing: list[tuple[str, str]] = []
        self.causes: dict[tuple[str, str], str] = {}
        """By type and URL, for each request of the current document whose last try failed."""

    @property
    def lacks_script(self) -> bool:
        return any(kind == "script" for kind, _ in self.causes)

    def note_failure(self, kind: str, url: str, cause: str) -> None:
        request = kind, without_query(url)
        notes = self.missing if cause in ("status_404", "status_410") else self.refused
        if len(notes) < MOST_NOTES:
            notes.append(request)
        if len(self.causes) < 10 * MOST_NOTES:
            self.causes[request] = cause

    def note_answer(self, kind: str, url: str) -> None:
        self.causes.pop((kind, without_query(url)), None)

    def lost_content(self, page_url: str, page_is_empty: bool) -> bool:
        """Whether a temporary failure has probably cost the page some content.

        Many complete pages have a dead widget or a broken side request. So on a page that has content, only two
        failures count: that of a script from its own site, and data that its own site or the proxy would not give.
        """
        site = site_of(page_url)

        def matters(kind: str, url: str, cause: str) -> bool:
            script_broke = kind == "script" and cause not in ("dns", "deadline")
            return site_of(url) == site and (script_broke or cause in _OVERLOADED or cause == "proxy")

        lost = [
            request
            for request, cause in self.causes.items()
            if is_passing(cause) and (page_is_empty or matters(*request, cause))
        ]
        return went_unanswered(lost, (), words=0)

    def own_data_failed(self, page_url: str) -> bool:
        """Whether the page's own site answered a request for data with a failure that may pass."""
        site = site_of(page_url)
        failed = [
            (kind, url)
            for (kind, url), cause in self.causes.items()
            if cause != "deadline" and is_passing(cause) and site_of(url) == site
        ]
        return went_unanswered(failed, (), words=0)
