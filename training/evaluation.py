"""Scores a model on sites that it has not seen, and writes that up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from matplotlib.figure import Figure

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import InputError
from jsgate.files.report import Section, render_report
from jsgate.model.bundle import Bundle
from jsgate.training import plots
from jsgate.training.examples import Examples, unseen_by
from jsgate.training.fitting import FOLDS, Trainer
from jsgate.training.scores import MEANINGS, Scored

CROSS_VALIDATED = (
    f"Cross-validated in {FOLDS} folds by site: each page is scored by a model, a calibration and a "
    "threshold that were fitted without its site."
)
_CAPTIONS = {
    "Precision and recall": "A lower threshold finds more of the pages that need a browser, and wastes more renders.",
    "Calibration": "One dot for each tenth of probability. A small dot holds few pages, so it strays by chance.",
    "Recall against budget": "What a budget finds among these pages. On other traffic the curve will differ.",
    "Importance": "The signals that the trees rely on most. docs/features.md says what each one means.",
    "Worst errors": "The wrong decisions of which the model was surest.",
    "By evidence": "What each label rests on.",
    "By framework": "The frameworks found in the page, or whatever the labels file gave as its stack.",
}


@dataclass(frozen=True)
class Evaluation:
    bundle: Bundle
    scored: Scored
    method: str
    seed: int

    @cached_property
    def headline(self) -> Scored:
        return self.scored.headline()

    @property
    def scope(self) -> str:
        headline = self.headline
        kind = "pages" if len(headline.rows) == len(self.scored.rows) else "pages with a rendered copy"
        sites = len({row.group for row in headline.rows})
        needing = headline.labels.sum()
        return f"{len(headline.rows):,} {kind} from {sites:,} sites; {needing:,} of the pages need a browser."

    @cached_property
    def summary(self) -> tuple[Sequence[str], list[tuple[str, str, str]]]:
        """The header and rows of the table of metrics."""
        metrics, intervals = self.headline.metrics(), self.headline.intervals(self.seed)
        return ("metric", "value", "95% interval"), [
            (meaning, f"{metrics[name]:.3f}", "{:.3f} to {:.3f}".format(*intervals[name]))
            for name, meaning in MEANINGS.items()
        ]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return {
            "Precision and recall": plots.precision_recall(self.headline),
            "Calibration": plots.calibration(self.headline),
            "Recall against budget": plots.recall_against_budget(self.headline),
            "Importance": plots.importance(self.bundle),
        }

    @cached_property
    def tables(self) -> dict[str, list[dict[str, object]]]:
        return {
            "Worst errors": self.scored.worst_errors(),
            "By evidence": self.scored.breakdown("evidence", lambda row: row.evidence or "not given"),
            "By framework": self.scored.breakdown("stack", lambda row: row.stack or "none found"),
        }

    def report(self) -> str:
        text = f"{self.method} {self.scope} Intervals come from resampling whole sites."
        sections = [Section("Scores", text, self.summary)]
        for title, figure in self.figures.items():
            sections.append(Section(title, _CAPTIONS[title], figure=figure))
        for title, rows in self.tables.items():
            # The scores above may be for fewer pages than these tables cover.
            text = f"{_CAPTIONS[title]} From all {len(self.scored.rows):,} labelled pages."
            table = (list(rows[0]), [list(row.values()) for row in rows]) if rows else None
            sections.append(Section(title, text if rows else "None.", table))
        return render_report(f"jsgate model {self.bundle.version}", sections)


def evaluate(bundle: Bundle, rows: Sequence[LabelledPage], seed: int = 0) -> Evaluation:
    """Score the model on the sites that are new to it or, if it was trained on them all, cross-validate."""
    everything, fresh = Examples(rows), Examples(unseen_by([bundle], rows))
    if not fresh.rows:
        method = f"The model was trained on all of these sites, so this scores its recipe instead. {CROSS_VALIDATED}"
        return Evaluation(bundle, Trainer(everything, seed).out_of_fold(), method, seed)
    everything.check_enough(1)
    try:
        fresh.check_enough(1)
    except InputError as error:
        raise InputError(
            f"cannot score the model on the sites that it was not trained on ({error}). "
            "Give a table of other sites, or train with a larger --holdout"
        ) from error
    left_out = everything.real.sum() - len(fresh.rows)
    method = "Scored on sites that the model was not trained on."
    if left_out:
        method += f" {left_out:,} pages of sites that it has seen are left out."
    if lacking := sum(signal.name not in fresh.names for signal in bundle.signals):
        method += f" A table lacks {lacking} of its signals, so it may score too low; label the pages again."
    return Evaluation(bundle, Scored.by_model(bundle, fresh), method, seed)
