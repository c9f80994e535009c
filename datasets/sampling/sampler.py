"""Draws a stratified sample from the candidates, probing them in random order until it is full."""

import math
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from jsgate.datasets.sampling.candidates import Candidate, Candidates
from jsgate.datasets.sampling.probes import ProbeResult
from jsgate.datasets.sampling.strata import STRATA, Quotas, Stratum
from jsgate.features.html.urls import without_login

Probe = Callable[[Collection[str]], Awaitable[Mapping[str, ProbeResult]]]

PROBES_PER_URL = 50
"""How many probes are allowed for each URL of the sample, unless the caller sets a limit."""

_RANKED_PER_SUSPECT = 10
_LARGEST_BATCH = 2000


@dataclass(frozen=True, slots=True)
class Drawn:
    url: str
    stratum: str
    stratum_weight: float
    """How many live candidates it stands for."""
    weight: float
    """How many live URLs of the list it stands for, those that the cap on a site removed included."""


@dataclass(frozen=True, slots=True)
class StratumSummary:
    stratum: Stratum
    wanted: int
    drawn: int
    exhausted: bool
    """Whether the stratum ran out of pages. One that did not may still give fewer, to keep the shares right."""
    estimated_size: float
    """How many live candidates it has. If none was probed, they all count as live and as not suspect."""

    @property
    def weight(self) -> float:
        return self.estimated_size / self.drawn


@dataclass(frozen=True, slots=True)
class Sample:
    urls: list[Drawn]
    strata: list[StratumSummary]
    probed: int
    dropped: Counter[str]
    """How many probes found no live page, by cause."""
    out_of_probes: bool

    def warnings(self) -> Iterator[str]:
        short = [s for s in self.strata if s.exhausted and s.drawn < s.wanted]
        for s in short:
            yield f"{s.stratum} ran short: {s.drawn} of the {s.wanted} wanted."
        if short and self.out_of_probes:
            yield "probing stopped at its limit; raise --max-probes to look further."
        for s in self.strata:
            if s.estimated_size and not s.drawn:
                yield f"nothing was drawn from {s.stratum}, so the weights do not cover it."


class _Pool:
    """The home pages or the inner pages, and what probing them in random order has found."""

    def __init__(self, shuffled: Iterator[Candidate], size: int, allowed: int, probe: Probe) -> None:
        self._shuffled = shuffled
        self._probe = probe
        self._size = size
        self._allowed = min(size, allowed)
        self._seen = 0
        self._stopped_on: bool | None = None
        """Whether the page that ended the search was a suspect. It is None if the search did not end on a find."""
        self.pending: deque[tuple[Candidate, ProbeResult]] = deque()
        self.found: dict[bool, list[Candidate]] = {True: [], False: []}
        """The live pages: the suspects under True, and the others under False."""
        self.probed = 0
        self.dropped: Counter[str] = Counter()

    @property
    def spent(self) -> bool:
        return self._seen == self._allowed

    @property
    def cut_short(self) -> bool:
        return self.spent and self._allowed < self._size

    async def probe(self, count: int) -> None:
        batch = list(islice(self._shuffled, min(count, self._allowed - self.probed)))
        outcomes = await self._probe(dict.fromkeys(candidate.url for candidate in batch))
        self.probed += len(batch)
        for candidate in batch:
            self.pending.append((candidate, outcome := outcomes[candidate.url]))
            if isinstance(outcome, str):
                self.dropped[outcome] += 1

    async def fill(self, quotas: Mapping[bool, int], suspect_from: float) -> None:
        """Probes until `quotas` are met. Outcomes are taken in the shuffled order, so as not to favour fast sites."""
        # A stratum's size cannot be estimated from the one find that ended the search.
        wanted = {suspect: max(quota, 2) for suspect, quota in quotas.items() if quota}
        while any(len(self.found[suspect]) < quota for suspect, quota in wanted.items()):
            self._stopped_on = None
            if self.spent:
                return
            if not self.pending:
                await self.probe(self._batch_size(wanted))
            candidate, outcome = self.pending.popleft()
            self._seen += 1
            if not isinstance(outcome, str):
                self._stopped_on = outcome >= suspect_from
                self.found[self._stopped_on].append(candidate)

    def _batch_size(self, wanted: Mapping[bool, int]) -> int:
        """Half of the probes that still seem to be needed, so that many run at once and few are wasted."""
        found = {suspect: len(self.found[suspect]) for suspect in wanted}
        missing = {suspect: max(0, quota - found[suspect]) for suspect, quota in wanted.items()}
        remaining = max(count * (self._seen + 1) / (found[s] + 1) for s, count in missing.items())
        return min(max(sum(missing.values()), math.ceil(min(remaining / 2, self._seen))), _LARGEST_BATCH)

    def estimate(self, suspect: bool) -> float:
        """How many live candidates of this kind the whole pool holds.

        Stopping on a find overstates that kind's share. Leaving the last probe out removes the
        bias (Haldane's estimator for inverse sampling).
        """
        found = len(self.found[suspect])
        if not self._seen:
            return 0 if suspect else self._size
        if self._stopped_on is None or self._seen == self._size:
            return self._size * found / self._seen
        return self._size * (found - (suspect == self._stopped_on)) / (self._seen - 1)


async def draw_sample(
    candidates: Candidates,
    quotas: Quotas,
    probe: Probe,
    *,
    max_probes: int | None = None,
    rank_suspects: bool = False,
) -> Sample:
    """A suspect is a page that scores 1 or, with `rank_suspects`, one whose score is in the highest tenth."""
    plan = quotas.allocate({stratum: candidates.counts[stratum.home] for stratum in STRATA})
    pools = _pools(candidates, quotas, probe, max_probes or PROBES_PER_URL * quotas.size)
    suspect_from = await _least_suspect_score(pools, plan) if rank_suspects else 1

    def replan() -> dict[Stratum, int]:
        spent = (stratum for stratum in STRATA if pools[stratum.home].spent)
        return quotas.allocate({s: len(pools[s.home].found[s.suspect]) for s in spent})

    # When one pool runs short the other makes up for it, and may then run short too.
    for home in (True, False, True):
        plan = replan()
        await pools[home].fill({s.suspect: plan[s] for s in STRATA if s.home == home}, suspect_from)

    wanted = quotas.allocate({})
    urls, strata = [], []
    for stratum, count in replan().items():
        pool = pools[stratum.home]
        found = pool.found[stratum.suspect]
        exhausted = pool.spent and count == len(found)
        summary = StratumSummary(stratum, wanted[stratum], count, exhausted, pool.estimate(stratum.suspect))
        strata.append(summary)
        for candidate in found[:count]:
            urls.append(
                Drawn(
                    without_login(candidate.url),
                    str(stratum),
                    summary.weight,
                    summary.weight * candidate.site_weight,
                )
            )
    return Sample(
        urls,
        strata,
        probed=sum(pool.probed for pool in pools.values()),
        dropped=pools[True].dropped + pools[False].dropped,
        out_of_probes=any(pool.cut_short for pool in pools.values()),
    )


async def assume_live(urls: Collection[str]) -> dict[str, ProbeResult]:
    """Stands in for probing when there is to be no network."""
    return dict.fromkeys(urls, 0.0)


def _pools(candidates: Candidates, quotas: Quotas, probe: Probe, max_probes: int) -> dict[bool, _Pool]:
    """Each pool gets its share of the probes, and also those that the other pool is too small to use."""
    homes, inners = candidates.counts[True], candidates.counts[False]
    for_homes = min(homes, max(round(max_probes * quotas.home_share), max_probes - inners))
    allowed = {True: for_homes, False: max_probes - for_homes}
    return {
        home: _Pool(candidates.shuffled[home], candidates.counts[home], allowed[home], probe)
        for home in allowed
    }


async def _least_suspect_score(pools: Mapping[bool, _Pool], plan: Mapping[Stratum, int]) -> float:
    """Probes ten pages for each suspect that is wanted, and gives the score that just enough of them reach."""
    wanted = {home: plan[Stratum(home, True)] for home in pools}
    for home, pool in pools.items():
        await pool.probe(_RANKED_PER_SUSPECT * wanted[home])
    scores = [score for pool in pools.values() for _, score in pool.pending if not isinstance(score, str)]
    return min(sorted(scores, reverse=True)[: sum(wanted.values())], default=math.inf)
