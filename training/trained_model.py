"""A bundle together with the record of its training pages, which keeps their scores from being flattered."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import ModelError
from jsgate.model.bundle import Bundle
from jsgate.model.registry import model_folder
from jsgate.training.examples import Examples, site_digests
from jsgate.training.scores import Scored

RECORD_FILE = "pages.json"
_FORMAT = 1


class TrainingPage(NamedTuple):
    probability: float
    """The probability from the model that was fitted without the page's fold."""
    rendered: bool
    """Whether that model would render the page."""
    fetched: int | None
    """When the page was fetched, in seconds since 1970."""


@dataclass(frozen=True)
class TrainedModel:
    name: str
    """What messages call it."""
    bundle: Bundle
    pages: Mapping[str, TrainingPage] | None = None
    """The training pages, by a digest of their URLs. It is None for a bundle that has no record of them."""
    split_by_page: frozenset[str] = frozenset()
    """Digests of the sites whose pages were spread over the folds, so that every fold knew the site."""

    @classmethod
    def from_folds(
        cls, bundle: Bundle, out_of_fold: Scored, split_by_page: Sequence[LabelledPage] = ()
    ) -> "TrainedModel":
        results = zip(out_of_fold.rows, out_of_fold.probabilities, out_of_fold.renders, strict=True)
        pages = {
            _digest(row): TrainingPage(round(float(probability), 6), bool(rendered), _seconds(row))
            for row, probability, rendered in results
        }
        return cls("this model", bundle, pages, frozenset().union(*map(site_digests, split_by_page)))

    def is_for_sites_of(self, rows: Sequence[LabelledPage]) -> bool:
        """Whether it was trained to decide more pages of any of these rows' sites."""
        return any(not self.split_by_page.isdisjoint(site_digests(row)) for row in rows)

    def has_seen_site(self, row: LabelledPage) -> bool:
        return not self.bundle.sites.isdisjoint(site_digests(row))

    def has_seen(self, row: LabelledPage) -> bool:
        """Whether it was trained on this page. A later capture of the same URL counts as a new page.

        A model with no record of its pages is taken to have seen every page of the sites that it knows.
        """
        if self.pages is None:
            return self.has_seen_site(row)
        page, fetched = self.pages.get(_digest(row)), _seconds(row)
        return page is not None and (fetched is None or page.fetched is None or fetched <= page.fetched)

    def has_seen_url(self, row: LabelledPage) -> bool:
        return _digest(row) in (self.pages or ())

    def score(self, examples: Examples) -> Scored:
        """Score the pages. One that the model was trained on gets its recorded out-of-fold result."""
        scored = Scored.by_model(self.bundle, examples)
        probabilities, renders = np.array(scored.probabilities), np.array(scored.renders)
        for at, row in enumerate(scored.rows):
            if self.pages and self.has_seen(row):
                probabilities[at], renders[at], _ = self.pages[_digest(row)]
        return Scored(scored.rows, scored.labels, probabilities, renders)

    def mismatches(self, rows: Sequence[LabelledPage]) -> list[str]:
        """A warning for each way in which the rows' signals differ from those that it was trained on."""
        warnings = []
        if others := sorted({row.extractor for row in rows} - {self.bundle.extractor}):
            warnings.append(
                f"{self.name} was trained on signals from extractor version {self.bundle.extractor}, and a table "
                f"holds those of version {others[0]}. A signal may differ under the same name."
            )
        if lacking := self._lacking(rows):
            effect = "it may score too low" if self.can_read(rows) else "these pages cannot judge it"
            warnings.append(
                f"a table lacks {lacking} of the signals that {self.name} reads, so {effect}. {self.remedy}"
            )
        return warnings

    @property
    def remedy(self) -> str:
        """What to do about tables that lack its signals."""
        if not self.bundle.selection.from_version_1:
            return "Label the captures again."
        return (
            "It reads signals of extractor version 1, which `jsgate label` no longer computes. Judge it on a table "
            "from release 0.1 or 0.2, or replace it: run `jsgate train`, then `jsgate promote --force`."
        )

    def can_read(self, rows: Sequence[LabelledPage]) -> bool:
        """Whether the rows hold most of its signals."""
        return 2 * self._lacking(rows) <= len(self.bundle.signals)

    def _lacking(self, rows: Sequence[LabelledPage]) -> int:
        return sum(any(each.name not in row.features for row in rows) for each in self.bundle.signals)

    def save(self, folder: Path) -> Path:
        record = {
            "format": _FORMAT,
            "model_version": self.bundle.version,
            "split_by_page": sorted(self.split_by_page),
            "pages": self.pages,
        }
        draft = self.bundle.save(folder) / f".{RECORD_FILE}.part"
        draft.write_text(json.dumps(record, separators=(",", ":")) + "\n", "utf-8")
        draft.replace(folder / RECORD_FILE)
        return folder

    @classmethod
    def load(cls, model: str | Path | None, name: str | None = None) -> "TrainedModel":
        name = name or ("the shipped model" if model is None else str(model))
        with model_folder(model) as folder:
            bundle = Bundle.load(folder)
            try:
                record = json.loads((folder / RECORD_FILE).read_bytes())
                if record["format"] != _FORMAT:
                    raise ModelError(f"the {RECORD_FILE} of {name} is of a later format; upgrade jsgate")
                if record["model_version"] != bundle.version:
                    return cls(name, bundle)
                pages = {digest: TrainingPage(*page) for digest, page in record["pages"].items()}
                return cls(name, bundle, pages, frozenset(record["split_by_page"]))
            except FileNotFoundError:
                return cls(name, bundle)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise ModelError(
                    f"the {RECORD_FILE} of {name} is damaged ({error}); the model works without it"
                ) from error


def _digest(row: LabelledPage) -> str:
    """The record holds no URLs, since a model may be given to people who should not see them."""
    return hashlib.sha256(row.url.encode("utf-8", "replace")).hexdigest()[:12]


def _seconds(row: LabelledPage) -> int | None:
    return int(row.fetched_at.timestamp()) if row.fetched_at else None
