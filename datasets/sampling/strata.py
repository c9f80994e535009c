"""How a sample is shared out between home and inner pages, suspects and others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Stratum(NamedTuple):
    home: bool
    suspect: bool

    def __str__(self) -> str:
        return f"{'home' if self.home else 'inner'}-{'suspect' if self.suspect else 'other'}"


STRATA = tuple(Stratum(home, suspect) for home in (True, False) for suspect in (True, False))


@dataclass(frozen=True, slots=True)
class Quotas:
    size: int = 200
    home_share: float = 0.2
    suspect_share: float = 0.6

    @property
    def homes(self) -> int:
        return round(self.size * self.home_share)

    @property
    def suspects(self) -> int:
        return round(self.size * self.suspect_share)

    def allocate(self, available: Mapping[Stratum, int]) -> dict[Stratum, int]:
        """How many to draw from each stratum. One that `available` leaves out is taken to have plenty.

        When a stratum runs short, the others make up for it. Keeping the sample's size comes first, then the
        number of home pages, and then the number of suspects.
        """
        home_suspect, home_other, inner_suspect, inner_other = (available.get(s, self.size) for s in STRATA)
        all_home, all_inner = home_suspect + home_other, inner_suspect + inner_other
        size = min(self.size, all_home + all_inner)
        homes = _clamp(self.homes, size - all_inner, all_home)
        inners = size - homes
        # These are the fewest and the most suspects that the home pages and the inner pages can give.
        home_low, home_high = max(0, homes - home_other), min(homes, home_suspect)
        inner_low, inner_high = max(0, inners - inner_other), min(inners, inner_suspect)
        suspects = _clamp(self.suspects, home_low + inner_low, home_high + inner_high)
        at_home = round(suspects * homes / max(size, 1))
        at_home = _clamp(at_home, max(home_low, suspects - inner_high), min(home_high, suspects - inner_low))
        elsewhere = suspects - at_home
        return dict(zip(STRATA, (at_home, homes - at_home, elsewhere, inners - elsewhere), strict=True))


def _clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
