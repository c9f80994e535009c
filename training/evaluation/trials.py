"""Chooses the pages on which a model can be judged fairly, and compares two models on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import InputError
from jsgate.files.report import Table
from jsgate.training.examples import Examples
from jsgate.training.fitting import FOLDS
from jsgate.training.scores import MEANINGS, Scored, describe_interval
from jsgate.training.trained_model import TrainedModel

_DECIDING = ("average_precision", "f1")
_COMPARED = (*_DECIDING, "precision", "recall")
# Another seed moves average precision by up to about this much, which resampling the pages does not show.
_REFIT_NOISE = 0.01
_LEAST_SITES = 3
_LEAST_PAGES = 3
LEAST_TO_PROMOTE = 10
"""A promotion needs a comparison on at least this many pages of each label."""


@dataclass(frozen=True)
class Trial:
    """Pages to judge a model on, with the sentences that tell the user how they were chosen."""

    examples: Examples
    method: str
    same_sites: bool
    """Whether the scores speak for more pages of these sites, rather than for new sites."""


def cross_validated(same_sites: bool) -> str:
    unit, without = ("page", "it") if same_sites else ("site", "its site")
    return (
        f"Cross-validated in {FOLDS} folds by {unit}: each page is scored by a model, a calibration and a "
        f"threshold that were fitted without {without}."
    )


def choose_trial(
    model: TrainedModel, rows: Sequence[LabelledPage], split: str | None, rival: TrainedModel | None = None
) -> Trial | None:
    """Choose sites that are new to the model, or else new pages, or else its recorded out-of-fold results.

    It returns None if the rows allow none of these. With `split`, "site" rules out new pages of known sites and
    "page" asks for them. A site counts as new only if `rival` was not trained on it either.
    """
    everything = Examples([row for row in rows if not row.synthetic])
    everything.check_enough(1)
    rows = everything.rows
    models = [model, rival] if rival else [model]
    folds_by_page = model.is_for_sites_of(rows)
    same_sites = split == "page" if split else folds_by_page

    def trial(chosen: Sequence[LabelledPage], method: str, same_sites: bool) -> Trial:
        if left_out := len(rows) - len(chosen):
            method += f" The other {left_out:,} pages are left out."
        return Trial(Examples(chosen), method, same_sites)

    new_sites = [row for row in rows if not any(each.has_seen_site(row) for each in models)]
    on_new_sites = f"Scored on sites that {'neither model was' if rival else 'the model was not'} trained on."
    if not same_sites and (len(new_sites) == len(rows) or _sites_of_each_label(new_sites) >= _LEAST_SITES):
        return trial(new_sites, on_new_sites, False)
    if split == "page" and model.pages is None and any(map(model.has_seen_site, rows)):
        method = "Scored on every page. The model has no record of its pages, and any that it saw flatter it."
        return trial(rows, method, True)
    unseen = [row for row in rows if not (model.has_seen_site if split == "site" else model.has_seen)(row)]
    has_folds = model.pages is not None and not (split == "site" and folds_by_page)
    if len(unseen) == len(rows) or _pages_of_each_label(unseen) >= (_LEAST_PAGES if has_folds else 1):
        known = any(map(model.has_seen_site, unseen))
        method = f"Scored on {'pages' if known else 'sites'} that the model was not trained on."
        if later := sum(map(model.has_seen_url, unseen)):
            method += f" {later:,} are later captures of URLs that it was trained on."
        return trial(unseen, method, same_sites or known)
    if not has_folds:
        return None
    method = f"The model was trained on {len(rows) - len(unseen):,} of these pages, so its folds score those."
    return trial(rows, f"{method} {cross_validated(folds_by_page)}", folds_by_page)


def no_fair_trial(model: TrainedModel) -> InputError:
    advice = "Give a table of other sites, or train it with --holdout"
    if model.pages is None:
        advice += ". If these are other or later pages than it was trained on, pass --split page"
    return InputError(
        f"the sites that {model.name} was not trained on do not have both render and static pages here. {advice}"
    )


def _sites_of_each_label(rows: Sequence[LabelledPage]) -> int:
    return min(len({row.group for row in rows if row.label == label}) for label in ("render", "static"))


def _pages_of_each_label(rows: Sequence[LabelledPage]) -> int:
    return min(sum(row.label == label for row in rows) for label in ("render", "static"))


@dataclass(frozen=True)
class Comparison:
    """A candidate and the model that it would replace, on the same pages."""

    candidate: TrainedModel
    baseline: TrainedModel
    trial: Trial
    seed: int = 0

    @cached_property
    def examples(self) -> Examples:
        """The trial's pages less those that would flatter the baseline, unless that leaves too few."""
        rows = self.trial.examples.rows
        fair = [row for row in rows if not self._flatters_baseline(row)]
        enough = 2 * len(fair) >= len(rows) and _pages_of_each_label(fair) >= _LEAST_PAGES
        return Examples(fair) if enough else self.trial.examples

    def _flatters_baseline(self, row: LabelledPage) -> bool:
        if self.baseline.has_seen(row):
            return not self._baseline_has_fair_folds
        # Training on an earlier capture of the URL also helps, which is fair only if both models had one.
        helps_candidate = self.candidate.has_seen_url(row) and not self.candidate.has_seen(row)
        return self.baseline.has_seen_url(row) and not helps_candidate

    @cached_property
    def _after(self) -> Scored:
        return self.candidate.score(self.examples)

    @cached_property
    def _before(self) -> Scored:
        if self._baseline_has_fair_folds:
            return self.baseline.score(self.examples)
        return Scored.by_model(self.baseline.bundle, self.examples)

    @cached_property
    def _baseline_has_fair_folds(self) -> bool:
        """Whether its out-of-fold results can be used. Folds by site understate a model on its own sites."""
        knew_sites = self.baseline.is_for_sites_of(self.trial.examples.rows)
        return self.baseline.pages is not None and (knew_sites or not self.trial.same_sites)

    @cached_property
    def _gains(self) -> dict[str, float]:
        before = self._before.metrics()
        return {name: round(value - before[name], 9) for name, value in self._after.metrics().items()}

    @cached_property
    def _intervals(self) -> dict[str, tuple[float, float]]:
        return self._after.intervals(self.seed, by_page=self.trial.same_sites, minus=self._before)

    @property
    def is_possible(self) -> bool:
        return all(model.can_read(self.examples.rows) for model in (self.candidate, self.baseline))

    @property
    def scarce_label(self) -> tuple[str, int] | None:
        """The label that has too few pages for a promotion, with their number."""
        labels = self.examples.labels
        count, label = min((int(labels.sum()), "render"), (int((~labels).sum()), "static"))
        return (label, count) if count < LEAST_TO_PROMOTE else None

    @property
    def is_clearly_worse(self) -> bool:
        """Whether F1 or average precision falls by more than the choice of pages and of seed could explain."""
        return any(self._intervals[name][1] < -_REFIT_NOISE for name in _DECIDING)

    @property
    def is_worse(self) -> bool:
        """F1 judges the decisions that a gate makes by default, and must not fall.

        Average precision judges the ranking that a budget relies on. Where F1 rises it may fall within
        chance, because it is noisy on few pages and ranks the results of different folds together.
        """
        f1, ranking = self._gains["f1"], self._gains["average_precision"]
        if f1 > 0:
            return self._intervals["average_precision"][1] < 0
        return f1 < 0 or ranking < 0

    @property
    def scope(self) -> str:
        scope = self._after.describe(by_page=self.trial.same_sites)
        if left_out := len(self.trial.examples.rows) - len(self.examples.rows):
            verb = "may have been" if self.baseline.pages is None else "was"
            scope += f" {left_out:,} pages that {self.baseline.name} {verb} trained on are left out."
        return scope

    @property
    def table(self) -> Table:
        before, after = self._before.metrics(), self._after.metrics()
        rows = [
            (
                MEANINGS[name],
                f"{before[name]:.3f}",
                f"{after[name]:.3f}",
                f"{self._gains[name]:+.3f}",
                describe_interval(*self._intervals[name], signed=True),
            )
            for name in _COMPARED
        ]
        return ("metric", "baseline", "candidate", "difference", "95% interval"), rows

    @property
    def verdict(self) -> str:
        rival = self.baseline.name
        if not self.is_possible:
            unread = self.baseline if self.candidate.can_read(self.examples.rows) else self.candidate
            return (
                f"These tables cannot compare {self.candidate.name} with {rival}: they lack most of the signals "
                f"that {unread.name} reads. {unread.remedy}"
            )
        risen, fallen = ([name for name in _DECIDING if sign * self._gains[name] > 0] for sign in (1, -1))
        deciding = fallen if self.is_worse else risen
        finding = f"is {'worse' if self.is_worse else 'better'} than {rival}"
        if risen and fallen:
            finding += f" in {'F1' if deciding == ['f1'] else 'average precision'}"
        if not deciding:
            finding = f"scores the same as {rival}"
        elif not any(low * high > 0 for low, high in map(self._intervals.__getitem__, deciding)):
            finding += ", but by no more than chance could explain"
        mistakes = [int((each.renders != each.labels).sum()) for each in (self._after, self._before)]
        return "On these pages {} {}. Wrong decisions: {:,} against {:,}.".format(
            self.candidate.name, finding, *mistakes
        )

    @property
    def warnings(self) -> list[str]:
        """What makes the comparison less than fair, and what a candidate that passes has given up."""
        baseline, rows = self.baseline, self.examples.rows
        warnings = baseline.mismatches(rows)
        if seen := sum(map(self._flatters_baseline, rows)):
            verb = "may have been" if baseline.pages is None else "was"
            warnings.append(f"{baseline.name} {verb} trained on {seen:,} of these pages, which favours it.")
        if self._gains["average_precision"] < 0 and self.is_possible and not self.is_worse:
            warnings.append(
                f"{self.candidate.name} has the lower average precision, which matters under --budget."
            )
        return warnings


def compare(
    candidate: TrainedModel, baseline: TrainedModel, rows: Sequence[LabelledPage], split: str | None = None
) -> Comparison:
    trial = choose_trial(candidate, rows, split, baseline)
    if trial is None:
        raise no_fair_trial(candidate)
    return Comparison(candidate, baseline, trial)
