"""Describes a capture as JSON for the review page: what the render gained, and both copies. It omits the label."""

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
from jsgate.features.html.refresh import parse_refresh
from jsgate.features.html.urls import is_url, normalise_url, resolve
from jsgate.features.html.words import find_words

Piece = tuple[str, str]
"""A stretch of text and its kind: "", "gained", "uncounted" for what is not content, or "gap" between excerpts."""
Figures = Mapping[str, Sequence[Span]]
"""Where the numbers that script added stand in each passage."""

# Each copy is cut off at these sizes, because a browser takes seconds to lay out more.
_MOST_CHARS = 100_000
_MOST_LINKS = 2000
_CONTEXT_CHARS = 20
_FIGURES = ("new_words", "text_gain", "main_words", "main_gain", "new_links", "link_gain")


def describe_capture(capture: Capture) -> dict[str, Any]:
    response = capture.response
    assert response and capture.rendered is not None, "only captures with both copies are reviewed"
    static, rendered = (copy.content for copy in capture.copies() if copy)
    end, header = capture.final_url or response.url, response.headers.get("refresh", "")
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
        "ended_at": _if_elsewhere(end, response.url),
        "refresh": _refresh(rendered, "", end, end) or _refresh(static, header, response.url, end),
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


def _refresh(content: Content, header: str, url: str, end: str) -> dict[str, Any] | None:
    """The first refresh that leads away from the copy at `url`, and whether the render ended at its target."""
    metas = content.document.tree.css('meta[http-equiv="refresh" i]')
    for refresh in filter(
        None, map(parse_refresh, [header, *(meta.attrs.sget("content") for meta in metas)])
    ):
        target = resolve(refresh.target, url) or refresh.target
        if refresh.target and (name := _if_elsewhere(target, url)):
            return {"to": name, "seconds": refresh.seconds, "followed": not _if_elsewhere(target, end)}
    return None


def _rendered_pieces(rendered: Content, gain: Gain) -> Iterator[Piece]:
    marks = {passage.wording: passage.marks for passage in gain.passages}
    uncounted = {passage.wording for passage in gain.uncounted}
    for text, zone in zip(rendered.passages, rendered.zones, strict=True):
        if zone == Zone.CONSENT or (wording := rendered.wordings[text]) in uncounted:
            yield text, "uncounted"
        else:
            yield from _marked(text, marks.get(wording, b""), gain.figures.get(text, ()))


def _marked(text: str, marks: bytes, figures: Sequence[Span]) -> Iterator[Piece]:
    """The text in pieces, old and gained by turns. `marks` has a byte for each word, which is 1 if it is new."""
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
    """What is new in each passage, with a little of the old text around it. Repeated passages are given once."""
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
