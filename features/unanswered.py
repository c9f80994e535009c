"""Which of a render's failed requests may have cost it content."""

import re
from collections.abc import Iterable, Sequence

_HARMLESS = re.compile(
    "|".join((
        # trackers, advertising and error reports
        r"analytics|googletagmanager|doubleclick|googlesyndication|adservice|facebook\.(?:com|net)|hotjar",
        r"clarity\.ms|segment\.(?:io|com)|mixpanel|amplitude|plausible|umami|matomo|piwik|posthog|goatcounter",
        r"sentry|bugsnag|nr-data|datadoghq|cloudflareinsights|hm\.baidu|mc\.yandex|/_vercel/|/cdn-cgi/",
        # fonts and icons
        r"fonts\.|fontawesome|typekit|iconify|\.(?:woff2?|[ot]tf|svg)(?:\?|$)",
        # maps
        r"maps\.google|mapbox|openstreetmap|maptiler|cartocdn|arcgis",
    )),
    re.I,
)  # fmt: skip
_DATA = ("xhr", "fetch", "document")
_THIN_PAGE_WORDS = 100


def went_unanswered(refused: Iterable[Sequence[str]], missing: Iterable[Sequence[str]], words: float) -> bool:
    """Whether content may be absent because of these `(resource type, URL)` pairs.

    `refused` got no answer and `missing` got an error status. A 404 to `fetch` is harmless: frameworks
    prefetch routes that way.
    """
    needed = ("xhr", "script") if words < _THIN_PAGE_WORDS else ("xhr",)
    urls = [url for kind, url in refused if kind in _DATA] + [url for kind, url in missing if kind in needed]
    return not all(map(_HARMLESS.search, urls))
