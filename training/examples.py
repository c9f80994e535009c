"""Labelled rows as the arrays that fitting and scoring read."""

import hashlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import InputError
from jsgate.features.extract import EXTRACTOR_VERSION, FEATURE_NAMES
from jsgate.features.html.sites import site_of
from jsgate.features.signals.declarations import SIGNALS
from jsgate.features.signals.selection import signals_of_version_1
from jsgate.model.bundle import site_digest

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Examples:
    """The rows labelled render or static, in an order that does not depend on the tables'.

    Rows with the same `fold_key` are put in the same fold.
    """

    def __init__(
        self,
        rows: Iterable[LabelledPage],
        *,
        weight: Callable[[LabelledPage], float] = lambda row: 1.0,
        fold_key: Callable[[LabelledPage], str] = lambda row: row.group,
    ) -> None:
        usable = [row for row in rows if row.label in ("render", "static") and row.features]
        self.names = _shared_signals([row for row in usable if not row.synthetic])
        """The signals to train on."""
        usable = [row for row in usable if not row.synthetic or row.features.keys() >= set(self.names)]
        self.rows = sorted(
            usable, key=lambda row: (row.synthetic, row.group, row.url, row.evidence, row.label)
        )
        self.labels: Flags = np.array([row.label == "render" for row in self.rows], bool)
        self.groups = np.array([fold_key(row) for row in self.rows], str)
        self.weights: Floats = np.array([weight(row) for row in self.rows], float)
        self.real: Flags = np.array([not row.synthetic for row in self.rows], bool)
        self.extractor = min((row.extractor for row in self.rows), default=EXTRACTOR_VERSION)

    def matrix(self, names: Sequence[str]) -> Floats:
        """A row for each page and a column for each name. A signal that a page lacks is NaN."""
        values = [[row.features.get(name, np.nan) for name in names] for row in self.rows]
        return np.array(values, float).reshape(len(self.rows), len(names))

    def digest(self) -> str:
        """A checksum of the groups, labels, weights and signals that training reads."""
        keys = repr([self.names, [(row.group, row.url, row.label, row.synthetic) for row in self.rows]])
        if (self.weights != 1).any():
            keys += repr(self.weights.tolist())
        return hashlib.sha256(keys.encode() + self.matrix(self.names).tobytes()).hexdigest()

    def check_enough(self, sites: int) -> None:
        """Refuse data in which either label comes from fewer than this many sites."""
        found = {
            label: len(set(self.groups[self.real & (self.labels == (label == "render"))]))
            for label in ("render", "static")
        }
        if not any(found.values()):
            raise InputError("no page is labelled render or static")
        if not self.names:
            raise InputError(
                "the tables have no signal in common with this release; make them with `jsgate label`"
            )
        for label, count in found.items():
            if not count:
                raise InputError(f"there is only one class: no page is labelled {label}")
            if count < sites:
                raise InputError(
                    f"too few sites: pages labelled {label} come from {count}, and {sites} are needed"
                )


def _shared_signals(rows: list[LabelledPage]) -> list[str]:
    """The signals to train on. Every row must have them, or they would tell which table a row came from.

    If an older table lacks some of today's signals, the retired ones make up for them. If it lacks most,
    the signals of the first extractor are used.
    """
    shared = (
        set(rows[0].features).intersection(*(row.features for row in rows)) if rows else set(FEATURE_NAMES)
    )
    if shared.issuperset(FEATURE_NAMES):
        return list(FEATURE_NAMES)
    declared = [signal.name for signal in SIGNALS if signal.name in shared]
    if len(declared) >= len(FEATURE_NAMES) / 2:
        return declared
    return max(declared, [name for name in signals_of_version_1() if name in shared], key=len)


def site_digests(row: LabelledPage) -> set[str]:
    """The digests of the row's group and of its site. Both are needed, as tables may group a site differently."""
    return {site_digest(name) for name in (row.group, site_of(row.url)) if name}
