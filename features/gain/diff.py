"""What rendering gained, and the label that follows from it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

from jsgate.features.gain.content import Content
from jsgate.features.gain.unanswered import went_unanswered
from jsgate.features.html.words import weigh_words

Words = tuple[str, ...]

_RUN = 3
_REDIRECT_WORDS = 40
_BLANK_WORDS = 5
_LOSS_OFFSET_WORDS = 50
# An error page may open with a menu and go on to a footer, so its message need not be first or alone.
_ERROR_PAGE_WORDS = 120
_ERROR_OPENING_WORDS = 25
# Matched against words as `split_words` gives them, where "can't" is "can".
_ERROR_MESSAGE = re.compile(
    r"application error|unexpected error|an error (?:has )?occurred|something went wrong|not be found"
    r"|not found|failed to (?:load|fetch)|(?:unable to|could not|couldn) (?:load|fetch|connect)"
    r"|network error|error loading|internal server error|cannot read propert|site can be reached"
    r"|nicht gefunden|fehler ist aufgetreten|introuvable|erreur est survenue|no encontrada|não encontrada"
    r"|не найдена|произошла ошибка"
)


@dataclass(frozen=True, slots=True)
class Diff:
    """A rendered copy against the static one."""

    static_words: float
    rendered_words: float
    new_words: float
    text_gain: float
    new_links: int
    link_gain: float
    refreshes: bool = False
    """The static page has a meta refresh outside `noscript`."""
    reads_as_error: bool = False
    """The gain is short and opens with an error message."""


@dataclass(frozen=True, slots=True)
class LabelRule:
    """A page is "render" from any pair of these figures up, and "static" below half of them."""

    text_gain: float = 0.2
    new_words: float = 20
    shell_gain: float = 0.6
    shell_words: float = 5
    link_gain: float = 0.3
    new_links: float = 5

    def reach(self, diff: Diff) -> float:
        """The largest multiple of the thresholds that the gains meet: 1 and up is "render"."""
        return max(
            min(_times(diff.text_gain, self.text_gain), _times(diff.new_words, self.new_words)),
            min(_times(diff.text_gain, self.shell_gain), _times(diff.new_words, self.shell_words)),
            min(_times(diff.link_gain, self.link_gain), _times(diff.new_links, self.new_links)),
        )


def _times(value: float, threshold: float) -> float:
    """A threshold of 0 is met by any gain at all."""
    return value / max(threshold, 1e-9)


@dataclass(frozen=True, slots=True)
class Verdict:
    """A label, or the reason why the pair gives none."""

    label: Literal["render", "static", "redirect"] | None
    unusable: str | None = None


def find_new_words(static: Content, rendered: Content) -> dict[Words, list[bool]]:
    """For each distinct rendered passage, which of its words are new."""
    passages = dict.fromkeys(passage.words for passage in rendered.counted if passage.words)
    unchanged = {passage.words for passage in static.counted}
    wanted = {run for words in passages if words not in unchanged for run in _runs(words, _RUN)}
    static_words = tuple(word for passage in static.counted for word in passage.words)
    known = {run for size in range(1, _RUN + 1) for run in _runs(static_words, size) if run in wanted}

    def mark(words: Words) -> list[bool]:
        if words in unchanged:
            return [False] * len(words)
        new = [True] * len(words)
        for start, run in enumerate(_runs(words, _RUN)):
            if run in known:
                new[start : start + len(run)] = [False] * len(run)
        return new

    return {words: mark(words) for words in passages}


def _runs(words: Words, size: int) -> Iterator[Words]:
    """Every run of `size` words, or all the words as one run where there are fewer."""
    return zip(*(words[start:] for start in range(min(size, len(words)))), strict=False)


def compare(static: Content, rendered: Content) -> Diff:
    gained = [
        word for words, new in find_new_words(static, rendered).items() for word in compress(words, new)
    ]
    new_words = weigh_words(gained)
    opening = " ".join(gained[:_ERROR_OPENING_WORDS])
    # Counting, not matching, keeps a link that script merely rewrote from being new.
    new_links = max(0, len(rendered.links) - len(static.links))
    return Diff(
        static_words=static.words,
        rendered_words=rendered.words,
        new_words=new_words,
        text_gain=new_words / rendered.words if new_words else 0.0,
        new_links=new_links,
        link_gain=new_links / len(rendered.links) if new_links else 0.0,
        refreshes=static.refreshes,
        reads_as_error=new_words < _ERROR_PAGE_WORDS and bool(_ERROR_MESSAGE.search(opening)),
    )


def verdict(
    diff: Diff,
    rule: LabelRule = LabelRule(),
    *,
    refused: Iterable[Sequence[str]] = (),
    missing: Iterable[Sequence[str]] = (),
) -> Verdict:
    """Label a pair. `refused` and `missing` are the render's failed requests, as `(resource type, URL)`."""
    reach = rule.reach(diff)
    if diff.refreshes and diff.static_words < _REDIRECT_WORDS:
        return Verdict("redirect")
    if diff.rendered_words < _BLANK_WORDS:
        return Verdict(None, "blank render")
    if diff.reads_as_error:
        return Verdict(None, "error page")
    if diff.rendered_words < diff.static_words / 2 and diff.new_words < _LOSS_OFFSET_WORDS:
        return Verdict(None, "render lost content")
    if reach >= 1:
        return Verdict("render")
    if reach >= 0.5:
        return Verdict(None, "borderline")
    if went_unanswered(refused, missing, diff.rendered_words):
        return Verdict(None, "requests unanswered")
    return Verdict("static")
