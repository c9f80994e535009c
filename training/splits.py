"""Which rows a model learns from, how much each counts, and which are held out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import InputError
from jsgate.model.bundle import site_digest
from jsgate.training.examples import Examples
from jsgate.training.fitting import FOLDS

Split = Literal["site", "page", "time"]
"""What the model will meet in service: new sites, other pages of its sites, or later pages of them."""

_BY_PAGE = "for a fixed set of sites, pass --split page"


@dataclass(frozen=True)
class TrainingSet:
    own: Sequence[LabelledPage]
    """The user's rows. `weight` and `split` apply only to these."""
    reference: Sequence[LabelledPage] = ()
    """Rows that keep the model broad. They weigh 1 and are always split by site."""
    weight: float = 1.0
    split: Split = "site"

    def examples(self) -> Examples:
        """Raises `InputError` if either label has too few sites or pages to fill the folds."""
        own = {row.url for row in self.own}
        examples = Examples(
            [*(row for row in self.reference if row.url not in own), *self.own],
            weight=lambda row: self.weight if row.url in own else 1.0,
            fold_key=lambda row: row.url if self.split != "site" and row.url in own else row.group,
        )
        examples.check_enough(1)
        for label in ("render", "static"):
            rows = [row for row in examples.rows if row.label == label and not row.synthetic]
            count = len({row.group if self.split == "site" else row.url for row in rows})
            if count < FOLDS:
                found = f"too few pages: {count} are labelled {label}, and {FOLDS} are needed. Add"
                if self.split == "site":
                    found = (
                        f"too few sites: pages labelled {label} come from {count}, and {FOLDS} are needed. "
                        f"{_BY_PAGE.capitalize()}, or add"
                    )
                raise InputError(f"{found} --with-reference")
        return examples

    def hold_out(self, share: float) -> "TrainingSet":
        """Leave out this share of the sites or pages. It is always the same ones, so models can be compared."""
        reference = self.reference
        if self.split == "time":
            own = _earlier(self.own, share)
        elif self.split == "page":
            own = [row for row in self.own if not _is_drawn(row.url, share)]
        else:
            own, reference = (
                [row for row in rows if not _is_drawn(row.group, share)] for rows in (self.own, reference)
            )
        if self.own and not own:
            advice = _BY_PAGE if self.split == "site" else "lower it"
            raise InputError(f"--holdout {share:g} would leave out every page of your tables; {advice}")
        return TrainingSet(own, reference, self.weight, self.split)


def _is_drawn(name: str, share: float) -> bool:
    return int(site_digest(name)[:8], 16) < share * 16**8


def _earlier(rows: Sequence[LabelledPage], share: float) -> list[LabelledPage]:
    """All but the latest share of each site's pages."""
    sites = defaultdict(list)
    for row in rows:
        if row.fetched_at is None:
            raise InputError(
                f"--split time needs to know when each page was fetched, and {row.url} has no date; "
                "label the WARC files again, or pass --split page"
            )
        sites[row.group].append(row)
    return [
        row
        for pages in sites.values()
        for row in sorted(pages, key=lambda row: (row.fetched_at, row.url))[: round(len(pages) * (1 - share))]
    ]
