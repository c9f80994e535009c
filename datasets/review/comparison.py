"""A capture as plain data for the page to show: the gain, then both copies. Nothing here tells the label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from jsgate.datasets.labelling.captures import Capture
from jsgate.datasets.review.addresses import readable_url
from jsgate.features.content.diff import Gain, GainedPassage, find_gain
from jsgate.features.content.figures import Span
from jsgate.features.content.text import Content
from jsgate.features.content.zones import Zone
from jsgate.features.html.urls import is_url, normalise_url
from jsgate.features.html.words import find_words

Piece = tuple[str, str]
"""A stretch of text and its kind: "", "gained", "uncounted" for what is not content, or "gap" between excerpts."""
Figures = Mapping[str, Sequence[Span]]

# A browser takes seconds to lay out more, and nobody reads as much.
_MOST_CHARS = 100_000
_MOST_LINKS = 2000
_CONTEXT_CHARS = 20
_FIGURES = ("new_words", "text_gain", "main_words", "main_gain", "new_links", "link_gain")


def describe_capture(capture: Capture) -> dict[str, Any]:
    contents, response = capture.contents(), capture.response
    assert contents and response, "only captures with both copies are reviewed"
    static, rendered = contents
    gain = find_gain(static, rendered)
    main = [passage for passage in gain.passages if passage.zone <= Zone.LINK_LIST]
    rest = [passage for passage in gain.passages if passage.zone > Zone.LINK_LIST]

    def listed(passages: Iterable[GainedPassage], figures: Figures) -> dict[str, Any]:
        return _text(_excerpts(rendered, {passage.wording: passage.marks for passage in passages}, figures))

    def side(
        name: str, content: Content, pieces: Iterable[Piece], new_links: Iterable[str]
    ) -> dict[str, Any]:
        return {
            "words": content.words,
            "text": _text(pieces),
            "links": _links(content.links, set(new_links)),
            "screenshot": name in capture.screenshots,
        }

    return {
        "status": None if response.url.startswith("file:") else response.status,
        "served_from": _if_elsewhere(response.url, capture.url),
        "ended_at": _if_elsewhere(capture.final_url or response.url, response.url),
        "refreshes": static.refreshes,
        "failed_requests": len(capture.refused) + len(capture.missing),
        "gain": {
            **{name: getattr(gain.diff, name) for name in _FIGURES},
            "uncounted_words": sum(passage.new_words for passage in gain.uncounted),
            "main": listed(main, gain.figures),
            "rest": listed(rest, {}),
            "uncounted": listed(gain.uncounted, {}),
            "links": _links(gain.links, set(gain.links)),
        },
        "static": side("static", static, ((text, "") for text in static.passages), ()),
        "rendered": side("rendered", rendered, _rendered_pieces(rendered, gain), gain.links),
    }


def _if_elsewhere(url: str, start: str) -> str | None:
    first, second = (normalise_url(text) if is_url(text) else text for text in (url, start))
    return readable_url(url) if first != second else None


def _rendered_pieces(rendered: Content, gain: Gain) -> Iterator[Piece]:
    marks = {passage.wording: passage.marks for passage in gain.passages}
    uncounted = {passage.wording for passage in gain.uncounted}
    for text, zone in zip(rendered.passages, rendered.zones, strict=True):
        if zone == Zone.CONSENT or (wording := rendered.wordings[text]) in uncounted:
            yield text, "uncounted"
        else:
            yield from _marked(text, marks.get(wording, b""), gain.figures.get(text, ()))


def _marked(text: str, marks: bytes, figures: Sequence[Span]) -> Iterator[Piece]:
    """`marks` tells which words are new."""
    words = [(word.span(), new) for word, new in zip(find_words(text), marks, strict=False)]
    done = 0
    for new, run in groupby(sorted([*words, *((span, 1) for span in figures)]), itemgetter(1)):
        if new:
            spans = [span for span, _ in run]
            yield text[done : spans[0][0]], ""
            done = spans[-1][1]
            yield text[spans[0][0] : done], "gained"
    yield text[done:], ""


def _excerpts(rendered: Content, marks: dict[str, bytes], figures: Figures) -> Iterator[Piece]:
    """What is new in each passage, with a little of the old text around it. A wording is given once."""
    for text, wording in rendered.wordings.items():
        if wording in marks or text in figures:
            pieces = list(_marked(text, marks.pop(wording, b""), figures.get(text, ())))
            pieces[0] = (pieces[0][0].lstrip(), "")
            for part, kind in pieces:
                long = not kind and len(part) > 3 * _CONTEXT_CHARS
                yield f"{part[:_CONTEXT_CHARS]}…{part[-_CONTEXT_CHARS:]}" if long else part, kind
            yield " · ", "gap"


def _text(pieces: Iterable[Piece]) -> dict[str, Any]:
    kept: list[Piece] = []
    room = _MOST_CHARS
    for text, kind in pieces:
        if text := text if kept else text.lstrip():
            kept.append((text[:room], kind))
        if (room := room - len(text)) < 0:
            break
    joined = [("".join(text for text, _ in run), kind) for kind, run in groupby(kept, itemgetter(1))]
    return {"pieces": joined, "cut": room < 0}


def _links(links: Sequence[str], new: set[str]) -> dict[str, Any]:
    pieces = [(readable_url(link), "gained" if link in new else "") for link in links[:_MOST_LINKS]]
    return {"pieces": pieces, "count": len(links), "cut": len(links) > _MOST_LINKS}
