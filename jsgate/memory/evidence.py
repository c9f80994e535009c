"""What the renders of one site showed, by kind of page. It holds nothing that a model said."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from jsgate.memory.page_kinds import Amount, Kind

MOST_KINDS = 96
_MOST_RENDERS = 12
# Each render fades the site's earlier ones, so that memory follows a site that changes.
_KEPT = 0.97


class Render(NamedTuple):
    """What one page's render added."""

    url: int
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


@dataclass(slots=True)
class Evidence:
    kinds: dict[Kind, KindRecord] = field(default_factory=dict)
    """The least recently rendered comes first."""
    rendered: float = 0
    needed: float = 0
    """With `rendered`, the site's recent renders and those of them that needed a browser."""
    fruitless: int = 0
    """Renders since the last that needed a browser."""

    def add(self, kind: Kind, render: Render | None, most_kinds: int = MOST_KINDS) -> None:
        """Take in a render, in place of any earlier one of its page. None is a spoilt render."""
        record = self.kinds[kind] = self.kinds.pop(kind, None) or KindRecord()
        while len(self.kinds) > most_kinds:
            del self.kinds[next(iter(self.kinds))]
        needed = render is not None and render.reach >= 1
        self.fruitless = 0 if needed else self.fruitless + 1
        if render is None:
            record.spoilt += 1
            return
        others = [earlier for earlier in record.renders if earlier.url != render.url]
        record.renders = [*others, render][-_MOST_RENDERS:]
        self.rendered = _KEPT * self.rendered + 1
        self.needed = _KEPT * self.needed + needed

    def discount(self, repeated: dict[int, Amount]) -> None:
        """Take from each of these pages' own gain what another page has turned out to give too."""
        for record in self.kinds.values():
            for at, render in enumerate(record.renders):
                if shared := repeated.get(render.url):
                    own = (max(0, whole - part) for whole, part in zip(render.own_gain, shared, strict=True))
                    record.renders[at] = render._replace(own_gain=Amount(*own))

    def to_json(self) -> str:
        kinds = [(sorted(kind), record.renders, record.spoilt) for kind, record in self.kinds.items()]
        return json.dumps([kinds, self.rendered, self.needed, self.fruitless], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        kinds, *counts = json.loads(text)
        records = {
            frozenset(traits): KindRecord(
                [Render(url, reach, Amount(*gain), Amount(*own)) for url, reach, gain, own in renders], spoilt
            )
            for traits, renders, spoilt in kinds
        }
        return cls(records, *counts)
