"""Bipartite cores of a link graph, after Kumar et al., "Trawling the Web for emerging cyber-communities".

An (i, j) core is a set of fans, pages on at least i sites, that all link to the same j or more
centres. Only maximal cores are given: no fan or centre could be added to one.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from jsgate.errors import LimitError
from jsgate.serving.crawl.communities.link_graph import LinkGraph

Links = Mapping[int, frozenset[int]]

_POPULAR_SHARE = 0.75
_ALWAYS_POPULAR = 100


@dataclass(frozen=True, slots=True)
class Core:
    fans: list[str]
    """The URLs of the pages that each link to every centre."""
    centres: list[str]
    """The URLs that the fans link to. They need not have been crawled."""
    sites: int
    """The number of sites that the fans are on."""
    js_links: int
    """How many of the links from its fans to its centres JavaScript made."""
    needs_js: bool
    """Whether a crawler with no browser would miss it, because without those links no part of it is a core."""


def find_communities(
    graph: LinkGraph, min_fans: int = 3, min_centres: int = 3, *, popular: int | None = None, max_cores: int
) -> tuple[list[Core], dict[str, int]]:
    """Return the cores, largest first, and the number of links that were left after each step.

    A target that more than `popular` sites link to is dropped.
    """
    # Without the lower bound, the centres of a small crawl's only community would be dropped as too popular.
    popular = popular or min(_ALWAYS_POPULAR, max(2 * min_fans, int(_POPULAR_SHARE * graph.crawled_sites)))
    dropped = {
        target
        for target, fans in _fans_by_target(graph.links).items()
        if len(fans) > popular and _count_sites(fans, graph.sites) > popular
    }
    specific = {fan: targets - dropped for fan, targets in graph.links.items()}
    pruned = _prune(specific, graph.sites, min_fans, min_centres)
    found = list(islice(_maximal_cores(pruned, graph.sites, min_fans, min_centres), max_cores + 1))
    if len(found) > max_cores:
        raise LimitError(f"more than {max_cores:,} cores; raise --fans, --centres or --max-cores")
    cores = [_describe(graph, fans, centres, min_fans, min_centres) for fans, centres in found]
    cores.sort(key=lambda core: (-core.sites * len(core.centres), core.centres))
    return cores, graph.funnel | {
        f"to targets of at most {popular} sites": sum(map(len, specific.values())),
        "after pruning by degree": sum(map(len, pruned.values())),
    }


def _fans_by_target(links: Links) -> dict[int, list[int]]:
    fans = defaultdict(list)
    for fan, targets in links.items():
        for target in targets:
            fans[target].append(fan)
    return fans


def _count_sites(fans: Collection[int], sites: Sequence[str]) -> int:
    return len({sites[fan] for fan in fans})


def _prune(links: Links, sites: Sequence[str], min_fans: int, min_centres: int) -> Links:
    """Drop fans with too few targets and targets with too few fans, until none is left to drop."""
    fans_of = {
        target: fans
        for target, fans in _fans_by_target(links).items()
        if _count_sites(fans, sites) >= min_fans
    }
    fans_left = {target: len(fans) for target, fans in fans_of.items()}
    targets_left = {fan: sum(target in fans_of for target in targets) for fan, targets in links.items()}
    weak = [fan for fan, count in targets_left.items() if count < min_centres]
    # A work list visits each link once or twice. Repeated passes could take quadratic time on a long chain.
    while weak:
        for target in links[weak.pop()]:
            if target in fans_of:
                fans_left[target] -= 1
                if fans_left[target] < min_fans:
                    for fan in fans_of.pop(target):
                        targets_left[fan] -= 1
                        if targets_left[fan] == min_centres - 1:
                            weak.append(fan)
    return {
        fan: frozenset(target for target in targets if target in fans_of)
        for fan, targets in links.items()
        if targets_left[fan] >= min_centres
    }


def _maximal_cores(
    links: Links, sites: Sequence[str], min_fans: int, min_centres: int
) -> Iterator[tuple[list[int], frozenset[int]]]:
    """Yield each maximal core once, by closed itemset mining.

    Centres are added in rising order. Each time, every other target that all the remaining fans share is added
    too.
    """
    stack = [(list(links), frozenset[int](), -1, links)] if links else []
    while stack:
        fans, centres, newest, links = stack.pop()
        counts = Counter(chain.from_iterable(links[fan] for fan in fans))
        frequent = {target for target, count in counts.items() if count >= min_fans}
        shared = {target for target in frequent if counts[target] == len(fans)}
        if min(shared, default=newest) < newest:
            continue  # The branch that added that lower centre finds this core.
        centres |= shared
        if len(centres) >= min_centres and _count_sites(fans, sites) >= min_fans:
            yield fans, centres
        frequent -= shared
        if len(centres) + sum(target > newest for target in frequent) < min_centres:
            continue
        links = {fan: links[fan] & frequent for fan in fans}
        for target, its_fans in _fans_by_target(links).items():
            if target > newest and _count_sites(its_fans, sites) >= min_fans:
                stack.append((its_fans, centres, target, links))


def _describe(
    graph: LinkGraph, fans: list[int], centres: frozenset[int], min_fans: int, min_centres: int
) -> Core:
    static = {fan: centres - graph.js_links.get(fan, frozenset()) for fan in fans}
    return Core(
        fans=sorted(graph.urls[fan] for fan in fans),
        centres=sorted(graph.urls[centre] for centre in centres),
        sites=_count_sites(fans, graph.sites),
        js_links=len(fans) * len(centres) - sum(map(len, static.values())),
        needs_js=not any(_maximal_cores(static, graph.sites, min_fans, min_centres)),
    )
