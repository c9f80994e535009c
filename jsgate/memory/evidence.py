"""What the renders of one site showed, by kind of page. It holds no model's scores, so it outlasts any model."""

import json
import time
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import NamedTuple, Self
from zlib import crc32

from jsgate.features.content.diff import Gain, LabelRule
from jsgate.features.content.zones import Zone
from jsgate.features.signals.survey import Survey
from jsgate.memory.page_kinds import Amount, Kind, Sketch, filled_containers

_RULE = LabelRule()
_RENDERS_PER_KIND = 20
_TRIALS_PER_KIND = 6
_RENDERS_PER_SITE = 300
_KINDS_PER_SITE = 96
_PIECES_PER_SITE = 1500
_PIECES_PER_RENDER = 500
_OWN_PIECES = 12
# Outside the main content, a passage shorter than this is ignored, as a button's label or a footer's date would be.
_PASSAGE_WORDS = 10


def reach_on(page: Amount, gain: Amount) -> float:
    """How large a gain is for a page of this size, where 1 is the least that the label counts as needing a browser.

    This is the same as `LabelRule.reach`, but builds no `Diff`, since one decision calls it for dozens of gains.
    """
    words, main_words, links = gain
    if not (words or links):
        return 0
    text_gain = words and words / (page.words + words)
    link_gain = links and links / (page.links + links)
    main_gain = main_words and main_words / (page.main_words + main_words)
    return max(
        min(text_gain / _RULE.text_gain, words / _RULE.new_words),
        min(text_gain / _RULE.shell_gain, words / _RULE.shell_words),
        min(link_gain / _RULE.link_gain, links / _RULE.new_links),
        min(main_gain / _RULE.main_gain, main_words / _RULE.main_words),
    )


class Render(NamedTuple):
    """What one page's render added."""

    url: int
    gain: Amount
    scale: float
    """A factor that corrects the gain where the page's sketch counts more words than the label does."""
    pieces: list[int]
    """Digests of the passages and links that were gained. Once stored, only a few that no other page gave are left."""
    filled: list[int]
    """The containers to which script wrote main content."""

    @classmethod
    def of(cls, page: Sketch, gain: Gain, static: Survey, rendered: Survey, more: list[str]) -> Self:
        """`more` are gained pieces that `gain` does not count."""
        diff = gain.diff
        amount = Amount(round(diff.new_words), round(diff.main_words), diff.new_links)
        scale = max(1, round(_RULE.reach(diff) / (reach_on(page.size, amount) or 1), 2))
        texts = [
            each.wording
            for each in gain.passages
            if each.zone <= Zone.LINK_LIST or each.new_words >= _PASSAGE_WORDS
        ]
        texts += [*more, *(gain.links if diff.new_links else ())]
        # Taking the lowest digests picks the same sample from any two pages that gained the same things.
        pieces = nsmallest(_PIECES_PER_RENDER, {crc32(text.encode("utf-8", "replace")) for text in texts})
        main = {
            word for each in gain.passages if each.zone <= Zone.LINK_LIST for word in each.wording.split()
        }
        return cls(page.url % 2**24, amount, scale, pieces, filled_containers(static, rendered, main))


class Trial(NamedTuple):
    """How the light engine did on one page."""

    doubt: str | None
    """Why its render was not trusted at the time."""
    short: bool | None
    """Whether the light engine gave less than Chromium. None if Chromium did not render the page."""


@dataclass(slots=True)
class KindRecord:
    """The latest renders and trials of one kind of page, oldest first."""

    rendered_at: float = 0
    renders: list[Render] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)


@dataclass(slots=True)
class Evidence:
    kinds: dict[Kind, KindRecord] = field(default_factory=dict)
    """The least recently rendered comes first."""
    given: list[int] = field(default_factory=list)
    """Digests of the passages and links that recent renders of this site gained."""
    version_1: list[float] | None = None
    """From a version-1 file: the number of renders, and of those that needed a browser."""

    def has_renders(self) -> bool:
        return any(record.renders for record in self.kinds.values())

    def covered(self, since: float) -> Kind:
        """The traits of the pages that were rendered after this time."""
        return frozenset().union(*(kind for kind, record in self.kinds.items() if record.rendered_at > since))

    def add(self, kind: Kind, render: Render | None, trial: Trial | None) -> None:
        record = self.kinds[kind] = self.kinds.pop(kind, KindRecord())
        if trial:
            # Trials that were compared with Chromium are rare and say more, so they are kept beside the recent
            # ones.
            trials = [*record.trials, trial]
            compared = [at for at, each in enumerate(trials) if each.short is not None][-_TRIALS_PER_KIND:]
            recent = len(trials) - _TRIALS_PER_KIND
            record.trials = [each for at, each in enumerate(trials) if at >= recent or at in compared]
        if render:
            # A page's new render replaces its old one, and does not count as repeating it.
            own = {piece for old in record.renders if old.url == render.url for piece in old.pieces}
            others = [old for old in record.renders if old.url != render.url]
            record.renders = [*others, self._keep_own(render, own)][-_RENDERS_PER_KIND:]
            record.rendered_at = time.time()
        while len(self.kinds) > _KINDS_PER_SITE or self._renders() > _RENDERS_PER_SITE:
            del self.kinds[next(iter(self.kinds))]

    def _renders(self) -> int:
        return sum(len(record.renders) for record in self.kinds.values())

    def _keep_own(self, render: Render, own: set[int]) -> Render:
        """Remove from this render, and from the others, the pieces that more than one page gave."""
        repeated = set(render.pieces).intersection(self.given) - own
        if repeated:
            for record in self.kinds.values():
                for other in record.renders:
                    other.pieces[:] = [piece for piece in other.pieces if piece not in repeated]
        self.given = list(dict.fromkeys(render.pieces + self.given))[:_PIECES_PER_SITE]
        return render._replace(pieces=[each for each in render.pieces if each not in repeated][:_OWN_PIECES])

    def to_json(self) -> str:
        kinds = [(sorted(kind), it.rendered_at, it.renders, it.trials) for kind, it in self.kinds.items()]
        return json.dumps([kinds, self.given, self.version_1], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | None) -> Self:
        kinds, *rest = json.loads(text or "[[]]")
        records = {
            frozenset(traits): KindRecord(
                at,
                [Render(url, Amount(*gain), *more) for url, gain, *more in renders],
                [Trial(*trial) for trial in trials],
            )
            for traits, at, renders, trials in kinds
        }
        return cls(records, *rest)
