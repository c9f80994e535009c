"""Scores a model on pages that it has not seen."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import InputError
from jsgate.files.report import Table
from jsgate.training.evaluation.trials import Comparison, Trial, choose_trial, cross_validated, no_fair_trial
from jsgate.training.examples import Examples
from jsgate.training.fitting import Trainer
from jsgate.training.scores import MEANINGS, Scored, describe_interval
from jsgate.training.splits import TrainingSet
from jsgate.training.trained_model import TrainedModel

# With fewer pages of a label than this, a model that gets one in ten of them wrong may well make no error at all.
_FEW_PAGES = 30


@dataclass(frozen=True)
class Evaluation:
    model: TrainedModel
    trial: Trial
    seed: int = 0
    comparison: Comparison | None = None

    @cached_property
    def scored(self) -> Scored:
        return self.model.score(self.trial.examples)

    @cached_property
    def headline(self) -> Scored:
        return self.scored.headline()

    @property
    def scope(self) -> str:
        kind = "pages" if len(self.headline.rows) == len(self.scored.rows) else "pages with a rendered copy"
        return self.headline.describe(kind, by_page=self.trial.same_sites)

    @cached_property
    def summary(self) -> Table:
        metrics = self.headline.metrics()
        intervals = self.headline.intervals(self.seed, by_page=self.trial.same_sites)
        return ("metric", "value", "95% interval"), [
            (meaning, f"{metrics[name]:.3f}", describe_interval(*intervals[name]))
            for name, meaning in MEANINGS.items()
        ]

    @property
    def warnings(self) -> list[str]:
        warnings = self.model.mismatches(self.trial.examples.rows)
        if self.comparison:
            warnings += self.comparison.warnings
        needing, static = int(self.headline.labels.sum()), int((~self.headline.labels).sum())
        if min(needing, static) < _FEW_PAGES:
            warnings.append(
                f"these scores rest on too few pages to be trusted: {needing:,} that need a browser and "
                f"{static:,} that do not. Label at least {_FEW_PAGES} of each."
            )
        return warnings


def evaluate(
    model: TrainedModel,
    rows: Sequence[LabelledPage],
    seed: int = 0,
    split: str | None = None,
    baseline: TrainedModel | None = None,
) -> Evaluation:
    """If nothing of the rows can judge the model itself, its recipe is cross-validated on them."""
    trial, real = choose_trial(model, rows, split), [row for row in Examples(rows).rows if not row.synthetic]
    if not model.can_read(real):
        # Where the sites are too few for that, the model's own scores come with a warning.
        with suppress(InputError):
            reason = f"The tables lack most of the signals that {model.name} reads"
            return _evaluate_recipe(rows, seed, reason, model.remedy)
    if trial is None:
        if not all(map(model.has_seen_site, real)):
            raise no_fair_trial(model)
        return _evaluate_recipe(rows, seed, "The model was trained on all of these sites")
    return Evaluation(model, trial, seed, Comparison(model, baseline, trial, seed) if baseline else None)


def _evaluate_recipe(rows: Sequence[LabelledPage], seed: int, reason: str, *advice: str) -> Evaluation:
    trainer = Trainer(Examples(rows), seed)
    out_of_fold = trainer.out_of_fold()
    model = replace(
        TrainedModel.from_folds(trainer.bundle(), out_of_fold), name="a model fitted to the tables"
    )
    method = " ".join([f"{reason}, so this scores its recipe instead.", *advice, cross_validated(False)])
    return Evaluation(model, Trial(Examples(out_of_fold.rows), method, False), seed)


def fit_and_evaluate(
    data: TrainingSet, trainer: Trainer, seed: int, baseline: TrainedModel | None
) -> Evaluation:
    """The new model's cross-validated scores. It is compared with the baseline on the user's own pages."""
    same_sites, out_of_fold = data.split != "site", trainer.out_of_fold()
    model = TrainedModel.from_folds(trainer.bundle(), out_of_fold, data.own if same_sites else ())
    urls = {row.url for row in data.own}
    own = out_of_fold.where(lambda row: row.url in urls)
    if not own.has_both_labels:
        return Evaluation(model, Trial(Examples(out_of_fold.rows), cross_validated(False), False), seed)
    on_own = Trial(Examples(own.rows), cross_validated(same_sites), same_sites)
    trial = on_own if same_sites else Trial(Examples(out_of_fold.rows), on_own.method, False)
    return Evaluation(model, trial, seed, Comparison(model, baseline, on_own, seed) if baseline else None)
