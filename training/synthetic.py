"""The synthetic rows of the reference data: which pages are made from each real one, and their labels."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import LimitError
from jsgate.features.content.diff import compare, verdict
from jsgate.features.content.text import read_content
from jsgate.features.extract import features_of, survey_page
from jsgate.training import cutouts
from jsgate.training.composition import Donor, hide_names, set_in_frame, vary

# Render pages are few, so each gives more copies.
_COMPOSED = {"render": 3, "static": 1}
_VARIED = {"render": 4, "static": 1}
_HASHED = {"render": 3, "static": 1}
_COMMERCIAL_VARIED_SHARE = 0.5
_LARGEST_VARIED_CUT = 60_000

Cut = Callable[[str, random.Random], str | None]
# For each kind of cut: the label that it has by construction, and the share of the static pages that get it.
_CUTS: dict[str, tuple[Cut, str, float]] = {
    "main content": (cutouts.cut_main_content, "render", 0.5),
    "splash": (cutouts.cut_to_splash, "render", 0.15),
    "state": (partial(cutouts.cut_main_content, stand_in="state"), "render", 0.12),
    "menus": (cutouts.cut_menus, "render", 0.25),
    "redirect": (cutouts.cut_to_redirect, "render", 0.03),
    "form": (cutouts.cut_to_form, "static", 0.35),
    "picture": (cutouts.cut_to_picture, "static", 0.07),
    "noscript": (cutouts.copy_to_noscript, "static", 0.05),
}


@dataclass(frozen=True, slots=True)
class Made:
    kind: str
    html: str
    label: str | None
    donor: str = ""


def synthetic_rows(
    row: LabelledPage, static: str, rendered: str | None, donors: Sequence[Donor]
) -> list[LabelledPage]:
    """They keep the page's group. `stack` names the group of the page that gave their boilerplate, if one did."""
    rows = []
    with suppress(LimitError):
        for number, made in enumerate(_pages(row, static, rendered, donors)):
            features = features_of(survey_page(made.html, row.url))
            # A page with no script of its own is no example of one that needs a browser.
            if made.label == "static" or (made.label == "render" and features["working_scripts"]):
                url = f"{row.url}#made-{number}"
                fields = (url, row.group, made.label, None, made.kind, made.donor, "synthetic")
                rows.append(LabelledPage(*fields, synthetic=True, features=features))
    return rows


def _pages(row: LabelledPage, static: str, rendered: str | None, donors: Sequence[Donor]) -> Iterator[Made]:
    choices, label = random.Random(row.url), row.label or ""
    if rendered or label == "render":
        copies = [("composed", set_in_frame)] * _COMPOSED[label] + [("varied", vary)] * _VARIED[label]
        copies += [("hashed", hide_names)] * _HASHED[label]
    else:
        copies = [("varied", vary)] * (choices.random() < _COMMERCIAL_VARIED_SHARE)
    for kind, make in copies if donors else ():
        donor = choices.choice(donors)
        change = make(donor, choices)
        html = change(static)
        # Adding to a page can hide a gain, but cannot make one.
        if rendered and (label == "render" or kind == "composed"):
            yield Made(kind, html, _by_diff(html, change(rendered), row.url), donor.group)
        else:
            yield Made(kind, html, label, donor.group)

    if rendered and label == "render":
        yield Made("filled", rendered, "static")
        cuts: dict[str, tuple[Cut, str, float]] = {"splash": (cutouts.cut_to_splash, "render", 1.0)}
    else:
        cuts = _CUTS if label == "static" else {}
    if label == "static" and (cut := cutouts.cut_listing(static, choices)):
        yield Made("cut: listing", cut, _by_diff(cut, static, row.url))
    for kind, (make_cut, cut_label, share) in cuts.items():
        if choices.random() < share and (cut := make_cut(static, choices)):
            # A small cut page is dressed half of the time, or its very bareness would give the label away.
            if donors and len(cut) < _LARGEST_VARIED_CUT and choices.random() < 1 / 2:
                donor = choices.choice(donors)
                yield Made(f"cut: {kind}", vary(donor, choices)(cut), cut_label, donor.group)
            else:
                yield Made(f"cut: {kind}", cut, cut_label)


def _by_diff(static: str, rendered: str, url: str) -> str | None:
    return verdict(compare(read_content(static, url), read_content(rendered, url, rendered=True))).label
