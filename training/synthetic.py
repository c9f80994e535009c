"""Makes the synthetic rows of the reference data from its real pages.

They do not raise the scores on real pages. They keep the answer steady when a site changes its frame or its names,
and they show the model commercial pages whose content is missing, or short but complete.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import LimitError
from jsgate.features.content.diff import compare, verdict
from jsgate.features.content.text import read_content
from jsgate.features.extract import extract
from jsgate.training.cutouts import cut_main_content, shorten
from jsgate.training.variations import Donor, hash_names, vary

# Pages that need a browser are few, so each of them gives more copies.
_VARIED_COPIES = {"render": 4, "static": 1}
# Each cut, the label that it gives, and the share of the static pages that get it.
_CUTS = [("main content", cut_main_content, "render", 0.25), *[("shortened", shorten, "static", 1)] * 3]
_LARGEST_VARIED_CUT = 60_000


class _Made(NamedTuple):
    kind: str
    html: str
    label: str | None
    donor: str = ""


def synthetic_rows(
    row: LabelledPage, static: str, rendered: str | None, donors: Sequence[Donor]
) -> list[LabelledPage]:
    """The rows keep the page's group and batch. `evidence` says how each was made, and `stack` names its donor."""
    rows = []
    with suppress(LimitError):
        for number, made in enumerate(_pages(row, static, rendered, donors)):
            features = extract(made.html, row.url)
            # A page with no script of its own cannot need a browser.
            if made.label == "static" or (made.label == "render" and features["working_scripts"]):
                fields = (f"{row.url}#made-{number}", row.group, made.label, None, made.kind, made.donor)
                rows.append(
                    LabelledPage(*fields, "synthetic", synthetic=True, features=features, batch=row.batch)
                )
    return rows


def _pages(row: LabelledPage, static: str, rendered: str | None, donors: Sequence[Donor]) -> Iterator[_Made]:
    choices = random.Random(row.url)
    needs_browser = row.label == "render"
    # Hashed names must go with both labels alike, so the commercial pages, which are all static, keep theirs.
    hashed = needs_browser or rendered is not None
    if hashed:
        yield _Made("hashed", hash_names(static), row.label)
    for copy in range(_VARIED_COPIES[row.label or ""]):
        donor = choices.choice(donors)
        change = vary(donor, choices)
        html = change(static)
        # Added words and links can make a gain too small to count, but they cannot make a gain.
        label = label_of_pair(html, change(rendered), row.url) if needs_browser and rendered else row.label
        yield _Made("varied", html, label, donor.group)
        if hashed and copy < 2:
            yield _Made("hashed", hash_names(html), label, donor.group)
    if not needs_browser:
        yield from _cuts(static, donors, choices)
    elif rendered:
        # The model is also asked whether a render still looks unfinished, so it must know finished ones.
        yield _Made("rendered copy", rendered, "static")
        yield _Made("rendered copy", change(rendered), "static", donor.group)


def _cuts(static: str, donors: Sequence[Donor], choices: random.Random) -> Iterator[_Made]:
    for kind, cut, label, share in _CUTS:
        if choices.random() < share and (html := cut(static, choices)):
            group = ""
            # Half of the small ones are varied too, or their bareness alone would give the label away.
            if len(html) < _LARGEST_VARIED_CUT and choices.random() < 1 / 2:
                donor = choices.choice(donors)
                html, group = vary(donor, choices)(html), donor.group
            yield _Made(f"cut: {kind}", hash_names(html) if choices.random() < 1 / 4 else html, label, group)


def label_of_pair(static: str, rendered: str, url: str) -> str | None:
    return verdict(compare(read_content(static, url), read_content(rendered, url, rendered=True))).label
