"""Real pages set inside, or dressed in, the real boilerplate of large commercial pages.

Nearly every commercial page of the reference data is static, and nearly every render page is small. A model
would learn that long menus and many trackers mean static. The pages made here have both labels in the same dress.
Every change is made to the static and the rendered copy alike, so that their difference can label the result.
"""

import random
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from jsgate.features.html.document import parse
from jsgate.training.cutouts import main_holder

Change = Callable[[str], str]

_HOLE = "<!--content-->"
_BODY = re.compile(r"<body\b[^>]*>")
_NAMES = re.compile(r'(?<=\s)(id|class)="([^"]*)"')
_LANDMARK = re.compile(r"<(/?)(?:header|footer|nav|aside|main|section|article)\b")
_ROLE = re.compile(r'\srole="[^"]*"')
_COMMENT = re.compile(r"<!--(?![$/\[\]]).*?-->", re.S)
_SCRIPT_FILE = re.compile(r'(<script[^>]*\ssrc="[^"]*?)([^"/]+)(\.js\b)')
_NOTICE_WORDS = range(15, 90)


@dataclass(frozen=True, slots=True)
class Donor:
    """The parts of a commercial page."""

    group: str
    frame: str
    """The whole page, with a hole where its main content was."""
    header: str
    footer: str
    scripts: str
    paragraphs: tuple[str, ...]

    @classmethod
    def of(cls, html: str, group: str) -> "Donor | None":
        tree = parse(html)
        tree.strip_tags(["style", "path"])
        header, footers = tree.css_first("header, nav"), tree.css("footer")
        holder = main_holder(tree)
        if not (holder and header and footers):
            return None
        paragraphs = tuple(p.html or "" for p in holder.css("p") if len(p.text().split()) in _NOTICE_WORDS)
        scripts = "".join(node.html or "" for node in tree.css("script[src^='http'], noscript"))
        top, bottom = header.html or "", footers[-1].html or ""
        holder.inner_html = _HOLE
        # What describes the donor's own content would pass for content that only a script can show.
        for data in tree.css("script"):
            if "json" in data.attrs.sget("type") or len(data.text()) > 5000:
                data.decompose()
        return cls(group, tree.html or "", top, bottom, scripts, paragraphs) if paragraphs else None


def set_in_frame(donor: Donor, choices: random.Random) -> Change:
    """A page's body takes the place of the donor's content, and the scripts of its head come along."""
    frame = _unmarked(donor.frame) if choices.random() < 1 / 3 else donor.frame

    def change(html: str) -> str:
        tree = parse(html)
        scripts = "".join(node.html or "" for node in tree.css("head script, head meta[name=generator]"))
        body = (tree.body.inner_html or "") if tree.body else ""
        return frame.replace("</head>", f"{scripts}</head>", 1).replace(_HOLE, body, 1)

    return change


def vary(donor: Donor, choices: random.Random) -> Change:
    """Two or three changes of the kind that a site makes without changing what its scripts bring."""
    dress = choices.choice((str, _unmarked, lambda html: _hash_names(_unmarked(html))))
    notice = f"<div>{''.join(choices.choices(donor.paragraphs, k=choices.choice((1, 1, 2))))}</div>"
    words = parse(notice).text().split()
    link, line = escape(" ".join(words[:2])), escape(" ".join(words[2:9]))
    bar = f"<div><a href='/'><img></a><a href='#top'>{link}</a>{line}</div>"
    additions: list[Change] = [
        lambda html: _prepend(html, dress(donor.header)),
        lambda html: _append(html, dress(donor.footer)),
        lambda html: _prepend(html, bar),
        lambda html: _prepend(html, notice),
        lambda html: _append(html, notice),
        lambda html: _append(html, donor.scripts),
    ]
    rewrites: list[Change] = [_unmarked, _hash_script_files, _strip_comments]
    changes = [choices.choice(rewrites)] * (choices.random() < 0.6) + choices.sample(
        additions, choices.randint(1, 2)
    )

    def change(html: str) -> str:
        html = parse(html).html or ""
        for each in changes:
            html = each(html)
        return html

    return change


def hide_names(donor: Donor, choices: random.Random) -> Change:
    """Hashed ids and classes, and half of the time other changes as well."""
    before = vary(donor, choices) if choices.random() < 1 / 2 else lambda html: parse(html).html or ""
    return lambda html: _hash_names(before(html))


def _prepend(html: str, part: str) -> str:
    return _BODY.sub(lambda body: body[0] + part, html, 1)


def _append(html: str, part: str) -> str:
    before, end, after = html.rpartition("</body>")
    return before + part + end + after if end else html


def _unmarked(html: str) -> str:
    """With a `div` for each landmark."""
    return _ROLE.sub("", _LANDMARK.sub(r"<\1div", html))


def _strip_comments(html: str) -> str:
    return _COMMENT.sub("", html)


def _hash(name: str) -> str:
    return f"_{zlib.crc32(name.encode()):08x}"


def _hash_names(html: str) -> str:
    return _NAMES.sub(lambda names: f'{names[1]}="{" ".join(map(_hash, names[2].split()))}"', html)


def _hash_script_files(html: str) -> str:
    return _SCRIPT_FILE.sub(lambda file: file[1] + _hash(file[2])[1:] + file[3], html)
