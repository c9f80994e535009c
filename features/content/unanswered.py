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

    `missing` got a 404 or 410, and `refused` another error or no answer. A 404 to `fetch` is harmless:
    frameworks prefetch routes that way.
    """
    scripts = ["script"] if words < _THIN_PAGE_WORDS else []
    urls = [url for kind, url in refused if kind in ("xhr", "fetch", "document", *scripts)]
    urls += [url for kind, url in missing if kind in ("xhr", *scripts)]
    return not all(map(_HARMLESS.search, urls))
