"""A capture's two copies as plain data for the page to show. Nothing here tells the label."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from jsgate.datasets.labelling.captures import Capture
from jsgate.features.gain.content import Content
from jsgate.features.gain.diff import find_gain
from jsgate.features.gain.zones import Zone
from jsgate.features.html.words import find_words


def side_by_side(capture: Capture) -> dict[str, Any]:
    """For each side, its text and its links as `[string, kind]`, the kind being "", "gained" or "consent"."""
    contents = capture.contents()
    assert contents, "only captures with both copies are reviewed"
    static, rendered = contents
    known = set(static.links)

    def side(name: str, content: Content, new_words: Mapping[str, bytes]) -> dict[str, Any]:
        pieces = (
            piece
            for text, zone in zip(content.passages, content.zones, strict=True)
            for piece in _pieces(text, zone, new_words.get(content.wordings.get(text, ""), b""))
        )
        return {
            "words": round(content.words),
            "text": [
                ("".join(text for text, _ in run), kind) for kind, run in groupby(pieces, itemgetter(1))
            ],
            "links": [(link, "" if link in known else "gained") for link in content.links],
            "screenshot": name in capture.screenshots,
        }

    return {
        "static": side("static", static, {}),
        "rendered": side(
            "rendered", rendered, {p.wording: p.marks for p in find_gain(static, rendered).passages}
        ),
    }


def _pieces(text: str, zone: int, marks: bytes) -> Iterator[tuple[str, str]]:
    if zone == Zone.CONSENT:
        yield text, "consent"
        return
    done = 0
    marked = zip(find_words(text), marks, strict=False)
    for new, run in groupby(marked, itemgetter(1)):
        if new:
            words = [word for word, _ in run]
            yield text[done : words[0].start()], ""
            done = words[-1].end()
            yield text[words[0].start() : done], "gained"
    yield text[done:], ""
