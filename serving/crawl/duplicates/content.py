"""Whether two rows are one page: on a revisit, at two addresses, or because one names the other canonical.

Where in doubt they are two, since a lost page costs more than a doubled one.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any
from urllib.parse import urlsplit

from jsgate.features.html.words import UNSPACED

Row = Mapping[str, Any]

_TARGET = re.compile(r"\]\(([^\s)]*)")
_IMAGE_QUERY = re.compile(r"!\[[^][]*\]\([^\s)?[]*\?([^\s)]*)")
_HEADING = re.compile(r"^(#{1,6}) (.*)", re.MULTILINE)
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
# A time to the second, Unix time, or how long the server took.
_MACHINE_TIME = r"\d(?::\d\d:\d\d|(?<!\d\d)\d{9}|\s?(?:[mµ]s|s|secs?|seconds?)\b)"
_MACHINE_STAMP = re.compile(_MACHINE_TIME)
_STAMP = re.compile(
    rf"{_MACHINE_TIME}|\d(?::\d\d|[-./]\d\d?[-./]\d|[年년]\s?\d|\w{{0,2}}\.?,? (?:\w+\.?,? )?20\d\d\b| \w+ ago\b)"
)
_PAGE_NUMBER = re.compile(
    r"(?:page[sd]?|pagina|seite|\b(?:pg?|start|offset|from|skip))[=/_-]?\d", re.IGNORECASE
)
_LONGEST_STAMP_LINE = 300
_SHORT_CHARS = 300
"""Main content below this may be a heading that the extractor found and a list that it missed."""
_RUN = 3


class Fingerprints:
    """Digests of a row that leave out its timestamps.

    `links` and `frames` have no session ids, and `file` is the body of what is not HTML.
    """

    def __init__(self, row: Row, links: Iterable[str], frames: Iterable[str], file: bytes) -> None:
        main = _steady_main(row)
        text = [
            line
            for line in row["text"].split("\n")
            if len(line) > _LONGEST_STAMP_LINE or not _STAMP.search(line)
        ]
        stated = ("status", "redirect_to", "not_rendered", "title", "language", "robots", "noindex")
        self.whole = _digest(
            [*map(row.get, stated), main, text, sorted(links), _file_name(row["canonical"] or "")], file
        )
        """Equal when a revisit found no change."""
        name = None if main.startswith("# ") or "\n# " in main else row["title"]
        rest = text if len(main) < _SHORT_CHARS else None
        self.main = _digest(
            [name, main, rest, row["noindex"], *frames, *_IMAGE_QUERY.findall(row["markdown"])]
        )
        """Equal for pages of equal main content."""


def adds_little(row: Row, original: Row) -> bool:
    """Given equal main content, whether the rest of the page is too small to be what the page is for."""
    known = set(original["text"].split("\n"))
    added = sum(len(line) for line in set(row["text"].split("\n")) - known)
    return added <= max(_SHORT_CHARS, len(_TARGET.sub("]", row["markdown"])) / 2)


def may_be_canonical(url: str, canonical: str) -> bool:
    """Many sites name their home page on every page, and a list's first page on all its later ones."""
    target = urlsplit(canonical)
    is_home = target.path == "/" and not target.query and not target.fragment
    return not is_home and len(_PAGE_NUMBER.findall(url)) <= len(_PAGE_NUMBER.findall(canonical))


def bears_out_canonical(row: Row, canonical: Row) -> bool:
    """Whether the page that a row names as canonical has its name and most of its main content."""
    if canonical["status"] != 200 or canonical.get("noindex", False) > row["noindex"]:
        return False
    one, other = sorted((_name(row), _name(canonical)), key=len)
    runs = set(_runs(row["markdown"] or row["text"]))
    missing = runs.difference(_runs(canonical.get("markdown") or ""), _runs(canonical["text"]))
    same_path = row["url"].partition("?")[0] == canonical["url"].partition("?")[0]
    return bool(runs) and one in other and len(missing) <= len(runs) * (0.5 if same_path else 0.2)


def _steady_main(row: Row) -> str:
    """The Markdown, less what differs between two addresses or two moments of one page."""
    own = row["final_url"].partition("#")[0] + "#"
    main = _TARGET.sub(
        lambda link: "](" + ("" if link[1].startswith(own) else _file_name(link[1])), row["markdown"]
    )
    # On a page that marks no footer, the footer is the end of the main content.
    before, _, last = main.rpartition("\n")
    stamp = (
        len(last) <= _LONGEST_STAMP_LINE
        and not last.startswith(("|", "-", "*"))
        and _MACHINE_STAMP.search(last)
    )
    return before if stamp and before and stamp[0] in row["text"].rpartition("\n")[2] else main


def _file_name(url: str) -> str:
    """What a relative link keeps under any folder, and any link under any session."""
    return url.partition("?")[0].partition(";")[0].rstrip("/").rpartition("/")[2]


def _name(row: Row) -> str:
    """The headings of the highest level, since the first may be the site's name, or else the title."""
    headings = _HEADING.findall(row.get("markdown") or "")
    top = min((level for level, _ in headings), default="")
    name = (
        _TARGET.sub("]", " ".join(text for level, text in headings if level == top)) or row.get("title") or ""
    )
    return "".join(f" {token} " for token in _TOKEN.findall(name.lower()))


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    """The runs of a few words within each line, so that the order of the lines plays no part."""
    for line in _TARGET.sub("]", text).lower().split("\n"):
        tokens = _TOKEN.findall(line)
        yield from zip(*(tokens[start:] for start in range(min(_RUN, len(tokens)))), strict=False)


def _digest(parts: list[Any], file: bytes = b"") -> str:
    return blake2b(json.dumps(parts).encode() + file, digest_size=16).hexdigest()
