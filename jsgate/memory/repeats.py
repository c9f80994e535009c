"""Which part of a render's gain is the page's own, and which part other pages of its site gave too."""

from collections.abc import Iterable
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

from jsgate.features.content.diff import Gain, LabelRule, Verdict
from jsgate.features.content.zones import Zone
from jsgate.memory.amounts import Amount
from jsgate.memory.evidence import Evidence, Render
from jsgate.memory.page_kinds import Sketch

_SAMPLED_PIECES = 300
_MOST_PIECES = 2000
_REPEATED = -1

Owners = dict[int, int]
"""For each passage or link that script gave a site, the one page that gave it, or `_REPEATED`."""


class Finding(NamedTuple):
    """What a usable render showed."""

    reach: float
    gain: Amount
    pieces: dict[int, Amount]
    """The gained passages and links, as digests, each with the part of the gain that it stands for."""


def finding_of(gain: Gain, seen: Verdict) -> Finding | None:
    """None for a spoilt render. A borderline one has no label, but its size teaches as much as any."""
    if seen.label not in ("render", "static") and seen.unusable != "borderline":
        return None
    diff = gain.diff
    passages = {
        _short_digest(passage.wording): Amount(
            passage.new_words, passage.new_words * (passage.zone <= Zone.LINK_LIST)
        )
        for passage in gain.passages
    }
    links = {_short_digest(link): Amount(links=1) for link in gain.links if diff.new_links}
    # The lowest digests are the same sample on every page that gains the same, in whatever order.
    sample = dict(nsmallest(_SAMPLED_PIECES, passages.items()) + nsmallest(_SAMPLED_PIECES, links.items()))
    whole = Amount(diff.new_words, diff.main_words, diff.new_links)
    scales = [all_ / part if part else 0 for all_, part in zip(whole, _total(sample.values()), strict=True)]
    pieces = {
        piece: Amount(*(part * scale for part, scale in zip(amount, scales, strict=True)))
        for piece, amount in sample.items()
    }
    return Finding(round(LabelRule().reach(diff), 3), whole, pieces)


def compare_with_site(finding: Finding, page: Sketch, evidence: Evidence, owners: Owners) -> Render:
    """Credit each piece to this page unless another gave it, in which case it is neither's own."""
    given_by: dict[int, list[Amount]] = {}
    # A few bits tell one page from the others that are remembered, and keep the file small.
    me = page.url % 2**24
    for piece, amount in finding.pieces.items():
        owner = owners.pop(piece, me)
        owners[piece] = me if owner == me else _REPEATED
        given_by.setdefault(owner, []).append(amount)
    for piece in list(owners)[:-_MOST_PIECES]:
        del owners[piece]
    render = Render(
        me, round(page.size.main_words), finding.reach, finding.gain, _total(given_by.pop(me, ()))
    )
    evidence.discount({owner: _total(amounts) for owner, amounts in given_by.items()})
    return render


def _total(amounts: Iterable[Amount]) -> Amount:
    return Amount(*(round(sum(parts), 1) for parts in zip(*amounts, strict=True)))


def _short_digest(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))
