"""What the renders of one site showed, by kind of page. It holds nothing that a model said."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from jsgate.memory.amounts import SLIGHT, Amount, own_reach, reach_on
from jsgate.memory.page_kinds import Kind, Sketch

MOST_KINDS = 96
_MOST_RENDERS = 12
# Each render fades the earlier ones, so that memory follows a site that changes.
_KEPT = 0.98


class Render(NamedTuple):
    """What one page's render added."""

    url: int
    main_words: int
    """Those of the static page."""
    reach: float
    """The gain as a multiple of what the label asks for: from 1 up, the page needed a browser."""
    gain: Amount
    own_gain: Amount
    """The part of the gain that no other page of the site has given."""


@dataclass(slots=True)
class KindRecord:
    renders: list[Render] = field(default_factory=list)
    """The latest few, oldest first."""
    spoilt: int = 0
    """Renders that showed neither a gain nor the lack of one."""
    in_doubt: float = 0
    surprises: float = 0
    """A longer view: the renders that were no foretold gain, and those of them that belied the one before."""

    def gains(self, *, own: bool) -> bool:
        return any((own_reach(each.own_gain) if own else each.reach) >= SLIGHT for each in self.renders)


class Traits(NamedTuple):
    """A site's traits, by what their pages' renders showed."""

    kinds: list[Kind]
    rendered: Kind
    cleared: Kind
    """Those of the kinds of page that gained nothing."""
    derived: dict[Kind, Any]
    """What readers have worked out from the rest."""


@dataclass(slots=True)
class Evidence:
    kinds: dict[Kind, KindRecord] = field(default_factory=dict)
    """The least recently rendered comes first."""
    rendered: float = 0
    needed: float = 0
    """With `rendered`, the site's recent renders and those of them that needed a browser."""
    fruitless: int = 0
    """Checks since the last that needed a browser."""
    _traits: dict[bool, Traits] = field(default_factory=dict, compare=False)

    def traits(self, *, own: bool) -> Traits:
        """With `own`, a gain that other pages gave too counts as none."""
        if own not in self._traits:
            self._traits[own] = self._sort_traits(own)
        return self._traits[own]

    def add(self, page: Sketch, render: Render | None, *, check: bool, most_kinds: int = MOST_KINDS) -> None:
        """Take in a render, in place of any earlier one of its page. None is a spoilt render."""
        record = self.kinds[page.kind] = self.kinds.pop(page.kind, KindRecord())
        while len(self.kinds) > most_kinds:
            del self.kinds[next(iter(self.kinds))]
        if check:
            self.fruitless = 0 if render and render.reach >= 1 else self.fruitless + 1
        if render is None:
            record.spoilt += 1
        else:
            self._count(page, record, render)
        # Most renders confirm what was known, and then what was derived from it still holds.
        for own, before in self._traits.items():
            after = self._sort_traits(own)
            if (after.cleared, set(after.kinds)) != (before.cleared, set(before.kinds)):
                self._traits[own] = after

    def _count(self, page: Sketch, record: KindRecord, render: Render) -> None:
        needed = render.reach >= 1
        if record.renders:
            foretold = reach_on(page.size, record.renders[-1].gain)
            surprise = needed if foretold < SLIGHT else foretold >= 1 and render.reach < SLIGHT
            if surprise or foretold < SLIGHT:
                record.in_doubt = _KEPT * record.in_doubt + 1
                record.surprises = _KEPT * record.surprises + surprise
        others = [earlier for earlier in record.renders if earlier.url != render.url]
        record.renders = [*others, render][-_MOST_RENDERS:]
        self.rendered = _KEPT * self.rendered + 1
        self.needed = _KEPT * self.needed + needed

    def _sort_traits(self, own: bool) -> Traits:
        kinds = [kind for kind, record in reversed(self.kinds.items()) if record.renders]
        quiet = (kind for kind in kinds if not self.kinds[kind].gains(own=own))
        return Traits(kinds, frozenset().union(*kinds), frozenset().union(*quiet), {})

    def discount(self, repeated: dict[int, Amount]) -> None:
        """Take from each of these pages' own gain what another page has turned out to give too."""
        for record in self.kinds.values():
            for at, render in enumerate(record.renders):
                if shared := repeated.get(render.url):
                    own = (max(0, whole - part) for whole, part in zip(render.own_gain, shared, strict=True))
                    record.renders[at] = render._replace(own_gain=Amount(*own))

    def to_json(self) -> str:
        kinds = [
            (
                sorted(kind),
                record.renders,
                record.spoilt,
                round(record.in_doubt, 3),
                round(record.surprises, 3),
            )
            for kind, record in self.kinds.items()
        ]
        return json.dumps([kinds, self.rendered, self.needed, self.fruitless], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        kinds, *counts = json.loads(text)
        records = {
            frozenset(traits): KindRecord(
                [
                    Render(url, words, reach, Amount(*gain), Amount(*own))
                    for url, words, reach, gain, own in renders
                ],
                *rest,
            )
            for traits, renders, *rest in kinds
        }
        return cls(records, *counts)
