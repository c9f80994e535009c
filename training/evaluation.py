"""Scores a model on sites that it has not seen, and writes that up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from matplotlib.figure import Figure

from jsgate.bundle import Bundle
from jsgate.datasets.tables import Row
from jsgate.report import Section, render_report
from jsgate.training import plots
from jsgate.training.examples import Examples, unseen_by
from jsgate.training.fitting import FOLDS, Trainer
from jsgate.training.scores import MEANINGS, Scored

CROSS_VALIDATED = (
    f"Cross-validated in {FOLDS} folds by site: each page is scored by a model, a calibration and a "
    "threshold that were fitted without its site."
)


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
        return (
            f"{len(headline.rows):,} {kind} from {sites:,} sites; {headline.labels.sum():,} need a browser."
        )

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
            "By evidence": self.scored.breakdown(lambda row: row.evidence or "not given"),
            "By framework": self.scored.breakdown(lambda row: row.stack or "none found"),
            "Worst errors": self.scored.worst_errors(),
        }

    def report(self) -> str:
        text = f"{self.method} {self.scope} Intervals come from resampling whole sites."
        sections = [Section("Scores", text, self.summary)]
        sections += [Section(title, figure=figure) for title, figure in self.figures.items()]
        sections += [
            Section(title, table=(list(rows[0]), [list(row.values()) for row in rows]))
            if rows
            else Section(title, "None.")
            for title, rows in self.tables.items()
        ]
        return render_report(f"jsgate model {self.bundle.version}", sections)


def evaluate(bundle: Bundle, rows: Sequence[Row], seed: int = 0) -> Evaluation:
    """Score the model on the sites that are new to it or, if it was trained on them all, cross-validate."""
    everything, fresh = Examples(rows), Examples(unseen_by([bundle], rows))
    if not fresh.rows:
        method = f"The model was trained on all of these sites, so this scores its recipe instead. {CROSS_VALIDATED}"
        return Evaluation(bundle, Trainer(everything, seed).out_of_fold(), method, seed)
    fresh.check_enough(1)
    left_out = everything.real.sum() - len(fresh.rows)
    method = "Scored on sites that the model was not trained on."
    if left_out:
        method += f" {left_out:,} pages of sites that it has seen are left out."
    return Evaluation(bundle, Scored.by_model(bundle, fresh), method, seed)
