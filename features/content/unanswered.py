"""Which of a render's failed requests may have cost it content."""

import re
from collections.abc import Iterable, Sequence

from jsgate.features.html import trackers

_HARMLESS = re.compile(
    "|".join((
        trackers.REQUESTS,
        # fonts, icons and styles
        r"fonts\.|fontawesome|typekit|webfont|iconify|simplesvg|unisvg|tailwindcss|\.(?:woff2?|[ot]tf|svg)(?:\?|$)",
        # maps
        r"maps\.(?:google|yandex)|mapbox|openstreetmap|maptiler|cartocdn|arcgis",
    )),
    re.I,
)  # fmt: skip
_THIN_PAGE_WORDS = 100


def went_unanswered(refused: Iterable[Sequence[str]], missing: Iterable[Sequence[str]], words: float) -> bool:
    """Whether content may be absent because of these `(resource type, URL)` pairs.

    The requests in `missing` got a 404 or 410, and those in `refused` got another error or no answer. A 404 to
    `fetch` is harmless, because frameworks prefetch routes that way. A failed script matters only if the page has
    few `words`.
    """
    scripts = ["script"] if words < _THIN_PAGE_WORDS else []
    urls = [url for kind, url in refused if kind in ("xhr", "fetch", "document", *scripts)]
    urls += [url for kind, url in missing if kind in ("xhr", *scripts)]
    return not all(map(_HARMLESS.search, urls))
