"""Changes that a site may make to a page without changing what its scripts bring.

Nearly every large commercial page of the reference data is static, and nearly every page that needs a browser is
small. From those alone a model would learn that long menus and many trackers mean static. So pages of both labels
are given the header, footer, notices or trackers of a commercial page, the donor.
"""

import random
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from jsgate.features.html.document import parse

Change = Callable[[str], str]

_BODY = re.compile(r"<body\b[^>]*>")
_NAMES = re.compile(r'(?<=\s)(id|class)="([^"]*)"')
_LANDMARK = re.compile(r"<(/?)(?:header|footer|nav|aside|main|section|article)\b")
_ROLE = re.compile(r'\srole="[^"]*"')
_NOTICE_WORDS = range(15, 90)


@dataclass(frozen=True, slots=True)
class Donor:
    """The parts of a commercial page, as HTML."""

    group: str
    header: str
    footer: str
    scripts: str
    paragraphs: tuple[str, ...]

    @classmethod
    def of(cls, html: str, group: str) -> "Donor | None":
        """None for a page that lacks a header, a footer or paragraphs."""
        tree = parse(html)
        tree.strip_tags(["style", "path"])
        header, footers = tree.css_first("header, nav"), tree.css("footer")
        paragraphs = tuple(p.html or "" for p in tree.css("p") if len(p.text().split()) in _NOTICE_WORDS)
        if not (header and footers and paragraphs):
            return None
        scripts = "".join(node.html or "" for node in tree.css("script[src^='http'], noscript"))
        return cls(group, header.html or "", footers[-1].html or "", scripts, paragraphs)


def vary(donor: Donor, choices: random.Random) -> Change:
    """Draw a change that adds one or two of the donor's parts, and may turn the page's landmarks into `div`s.

    The same change can then be made to the static and to the rendered copy of a page.
    """
    disguise = choices.choice((str, _without_landmarks, lambda html: hash_names(_without_landmarks(html))))
    notice = f"<div>{''.join(choices.choices(donor.paragraphs, k=choices.choice((1, 1, 2))))}</div>"
    words = parse(notice).text().split()
    link, line = escape(" ".join(words[:2])), escape(" ".join(words[2:9]))
    logo_bar = f"<div><a href='/'><img></a><a href='#top'>{link}</a>{line}</div>"
    # Each addition is what it puts before the page's content and what it puts after.
    additions = [
        (disguise(donor.header), ""),
        (logo_bar, ""),
        (notice, ""),
        ("", notice),
        ("", disguise(donor.footer)),
        ("", donor.scripts),
    ]
    before, after = map("".join, zip(*choices.sample(additions, choices.randint(1, 2)), strict=True))
    rewrite = choices.choice((str, str, str, _without_landmarks))

    def change(html: str) -> str:
        html = _BODY.sub(lambda body: body[0] + before, rewrite(parse(html).html or ""), 1)
        return f"{after}</body>".join(html.rsplit("</body>", 1))

    return change


def hash_names(html: str) -> str:
    """Replace each id and class with a hash, as some build tools do."""

    def hashed(names: re.Match[str]) -> str:
        hashes = (f"_{zlib.crc32(name.encode()):08x}" for name in names[2].split())
        return f'{names[1]}="{" ".join(hashes)}"'

    return _NAMES.sub(hashed, html)


def _without_landmarks(html: str) -> str:
    return _ROLE.sub("", _LANDMARK.sub(r"<\1div", html))
