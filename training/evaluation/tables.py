"""The tables of a training run and of an evaluation report."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.features.signals.fingerprints import FRAMEWORKS
from jsgate.files.report import Code, Table
from jsgate.model.bundle import Calibration
from jsgate.tradeoff import renders_allowed
from jsgate.training.examples import Flags
from jsgate.training.scores import Scored

_RECALLS = (0.8, 0.9, 0.95, 0.99)
_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
_BUDGETS = (0.05, 0.1, 0.2, 0.3, 0.5)
_MOST_ROWS = 15

NO_FRAMEWORK = "none known"
_FRAMEWORKS = {framework.name for framework in FRAMEWORKS}
_OTHER_NAMES = {
    **dict.fromkeys(("next", "next-app", "next-pages", "nextjs", "next.js"), "next"),
    **dict.fromkeys(("cra", "vitereact"), "react"),
    "vuecli": "vue",
    "swagger": "swagger-ui",
}
# Other frameworks are built on these, so a page counts under one of them only if it has no other. The earlier wins.
_UNDERLYING = ("react", "preact", "vue", "svelte", "vite", "webpack")


def tradeoffs(scored: Scored, calibration: Calibration) -> Table:
    """What each option would have done on these pages."""
    probabilities, labels = scored.probabilities, scored.labels

    def row(option: str, threshold: float, renders: Flags) -> tuple[str, ...]:
        found = np.sum(renders & labels)
        precision = f"{found / renders.sum():.0%}" if renders.any() else "-"
        return option, f"{threshold:.3f}", f"{found / labels.sum():.0%}", precision, f"{renders.mean():.0%}"

    cuts = {f"--recall {recall}": calibration.threshold_for_recall(recall) for recall in _RECALLS}
    cuts |= {f"--threshold {threshold}": threshold for threshold in _THRESHOLDS}
    rows = [row("none (default)", calibration.threshold, scored.renders)]
    rows += [row(Code(option), cut, probabilities >= cut) for option, cut in cuts.items()]
    ranks = np.argsort(np.argsort(-probabilities, kind="stable"))
    for budget in _BUDGETS:
        if (renders := ranks < renders_allowed(budget, len(ranks))).any():
            rows.append(row(Code(f"--budget {budget}"), probabilities[renders].min(), renders))
    return ("option", "threshold", "recall", "precision", "share rendered"), rows


def worst_errors(scored: Scored, most: int = 25) -> Table:
    wrong = np.flatnonzero(scored.renders != scored.labels)
    surest = wrong[np.argsort(-abs(scored.probabilities - scored.labels)[wrong], kind="stable")][:most]
    rows = [(scored.rows[at].url, scored.rows[at].label, f"{scored.probabilities[at]:.3f}") for at in surest]
    return ("url", "label", "probability"), rows


def by_evidence(scored: Scored) -> Table:
    return _breakdown(scored, "evidence", lambda row: row.evidence or "not given")


def by_framework(scored: Scored) -> Table:
    return _breakdown(scored, "framework", lambda row: framework_of(row.stack))


def by_site(scored: Scored) -> Table:
    wrong = Counter(scored.rows[at].group for at in np.flatnonzero(scored.renders != scored.labels).tolist())
    return _breakdown(scored, "site", lambda row: row.group, wrong)


def framework_of(stack: str) -> str:
    """One framework for a table's `stack`, which may name several, or a kind of page."""
    names = [name.strip() for name in stack.lower().split("+")]
    known = [_OTHER_NAMES.get(name, name) for name in names if name in _FRAMEWORKS or name in _OTHER_NAMES]
    return min(
        known, key=lambda name: _UNDERLYING.index(name) if name in _UNDERLYING else -1, default=NO_FRAMEWORK
    )


def _breakdown(
    scored: Scored, heading: str, key: Callable[[LabelledPage], str], first: Counter[str] | None = None
) -> Table:
    """The pages found and the renders wasted for each value of the key.

    Values with a high count in `first` lead, then those with the most pages. One last row sums up the rest.
    """
    places = defaultdict(list)
    for at, row in enumerate(scored.rows):
        places[key(row)].append(at)
    parts = sorted(
        places.items(), key=lambda part: (-(first[part[0]] if first else 0), -len(part[1]), part[0])
    )
    if len(rest := parts[_MOST_ROWS:]) > 1:
        parts[_MOST_ROWS:] = [(f"{len(rest):,} others", [at for _, each in rest for at in each])]
    rows = [
        (
            name,
            f"{len(at):,}",
            _share(scored.renders[at][scored.labels[at]]),
            _share(scored.renders[at][~scored.labels[at]]),
        )
        for name, at in parts
    ]
    return (heading, "pages", "render pages found", "static pages sent to the browser"), rows


def _share(flags: Flags) -> str:
    count = f"({flags.sum():,} of {len(flags):,})".replace(" ", "\N{NO-BREAK SPACE}")
    return f"{flags.mean():.0%} {count}" if len(flags) else "-"
