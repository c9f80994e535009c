"""Trains a challenger on the rows that renders left, and judges whether it should replace the model in service.

The rows are no fair sample of a crawl, since the gate chose what to render. `pages_stood_for` corrects for that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import ModelError
from jsgate.files.training_rows import TrainingRow
from jsgate.model.bundle import site_digest
from jsgate.training.evaluation.evaluator import Evaluation
from jsgate.training.evaluation.trials import Comparison, Trial, cross_validated
from jsgate.training.examples import Examples, Floats
from jsgate.training.fitting import Trainer
from jsgate.training.scores import Scored
from jsgate.training.splits import TrainingSet
from jsgate.training.trained_model import TrainedModel

MOST_ROWS = 50_000
MOST_ROWS_OF_A_SITE = 500
LEAST_NEW_ROWS = 30
MISS_COST = 2
"""A missed page loses content, so it counts as this many wasted renders."""
SIGNIFICANCE = 0.01
"""It is stricter than the usual 5% because a job that runs every night tries many times."""
# In training a row counts as several reference pages, since the trees are kept from fitting any few of those.
# The rows of one site, and all the rows together, have a limit, so that the model stays broad.
_ROW_WEIGHT, _SITE_WEIGHT, _TIMES_REFERENCE = 10, 200, 3
_SHUFFLES = 5000


def latest_rows(rows: Iterable[TrainingRow]) -> list[TrainingRow]:
    """The last row of each page, for each site's latest pages. Reading stops once there are enough."""
    sites: dict[str, dict[str, TrainingRow]] = defaultdict(dict)
    count = 0
    for row in rows:
        pages = sites[row.site]
        count -= len(pages)
        if row.page not in pages or row.time >= pages[row.page].time:
            pages[row.page] = row
        if len(pages) > MOST_ROWS_OF_A_SITE:
            del pages[min(pages.values(), key=_in_time).page]
        count += len(pages)
        if count >= MOST_ROWS:
            break
    return sorted((row for pages in sites.values() for row in pages.values()), key=_in_time)


def pages_stood_for(rows: Sequence[TrainingRow]) -> list[float]:
    """How many pages of the crawl each row stands for.

    An audit is a render of a page that looked static, drawn at random. Its row also stands for the like pages that
    were not drawn, less those that were rendered later and so have rows of their own. Any other row stands for one.
    """
    undrawn: dict[str, float] = defaultdict(float)
    for row in rows:
        undrawn[row.label] += 1 / row.chance - 1
    looked_again = Counter(row.label for row in rows if row.second_look)
    left = {label: max(0, 1 - looked_again[label] / max(pages, 1e-9)) for label, pages in undrawn.items()}
    return [1 + (1 / row.chance - 1) * left[row.label] for row in rows]


@dataclass(frozen=True)
class Contest:
    """Two models' decisions on the same pages, each of which stands for `weights` pages of the crawl."""

    baseline: Scored
    challenger: Scored
    weights: Floats

    def mistakes(self, scored: Scored) -> tuple[float, float]:
        """The pages of the crawl that the model misses, and those that it renders for nothing."""
        wrong = self.weights * (scored.renders != scored.labels)
        return float(wrong[scored.labels].sum()), float(wrong[~scored.labels].sum())

    @cached_property
    def _savings(self) -> Floats:
        """What the challenger saves, or loses, on each page on which the two disagree."""
        labels, renders = self.challenger.labels, self.challenger.renders
        savings = self.weights * np.where(labels, MISS_COST, 1) * np.where(renders == labels, 1, -1)
        return np.asarray(savings[renders != self.baseline.renders])

    @property
    def gain(self) -> float:
        return float(self._savings.sum())

    @cached_property
    def p_value(self) -> float:
        """How often the gain would be this large if a coin decided which model is right where they disagree."""
        random, savings = np.random.default_rng(0), self._savings
        # Swapping the results of some pages gives at least this gain if their savings add up to zero or less.
        as_large = sum(savings[random.random(len(savings)) < 0.5].sum() <= 1e-9 for _ in range(_SHUFFLES))
        return float(as_large + 1) / (_SHUFFLES + 1)


class Retraining:
    """One attempt to train a better model. Nothing is fitted until a result is asked for.

    `rows` are in the order of time, and `baseline` is the model in service. On the reference pages, the new
    model must not be clearly worse than `floor`.
    """

    def __init__(
        self,
        rows: Sequence[TrainingRow],
        reference: Sequence[LabelledPage],
        baseline: TrainedModel,
        floor: TrainedModel,
    ) -> None:
        self.baseline, self._floor, self._reference = baseline, floor, reference
        self._rows = {(page := _as_page(row)).url: (row, page) for row in rows}
        self.pages = [page for _, page in self._rows.values()]
        self.data = TrainingSet(self.pages, reference, split="time")
        self.new = [page for page in self.pages if not baseline.has_seen(page)]
        self.later = _later_half([self._rows[page.url] for page in self.new])
        """The pages of the contest, which neither model is trained on."""
        self.audits = sum(self._rows[page.url][0].chance < 1 for page in self.later)
        if not baseline.can_read(self.later):
            raise ModelError(f"the rows cannot judge {baseline.name}. {baseline.remedy}")

    @cached_property
    def contest(self) -> Contest:
        later = Examples(self.later)
        urls = {page.url for page in self.later}
        challenger = self._trainer([page for page in self.pages if page.url not in urls]).bundle()
        before, after = (Scored.by_model(model, later) for model in (self.baseline.bundle, challenger))
        return Contest(
            before, after, np.array(pages_stood_for([self._rows[page.url][0] for page in later.rows]))
        )

    @cached_property
    def trainer(self) -> Trainer:
        return self._trainer(self.pages)

    @cached_property
    def evaluation(self) -> Evaluation:
        """The model that is fitted on every row, cross-validated on the reference sites and compared with `floor`."""
        out_of_fold = self.trainer.out_of_fold()
        model = TrainedModel.from_folds(self.trainer.bundle(), out_of_fold, self.pages)
        others = out_of_fold.where(lambda page: page.url not in self._rows)
        trial = Trial(Examples(others.rows), cross_validated(False), False)
        return Evaluation(model, trial, comparison=Comparison(model, self._floor, trial))

    @cached_property
    def objection(self) -> str | None:
        """Why the challenger should not replace the baseline, or None."""
        if self.contest.gain <= 0:
            return "the new model is no better on the later pages"
        if self.contest.p_value > SIGNIFICANCE:
            return "chance could explain the new model's gain"
        if self.evaluation.comparison and self.evaluation.comparison.is_clearly_worse:
            return f"the new model is worse than {self._floor.name} on the reference sites"
        return None

    def weights(self, pages: Sequence[LabelledPage]) -> dict[str, float]:
        """How many reference pages each of these counts as in training, by URL.

        An audit counts for the square root of what it stands for, since at its full weight one wrong label
        would decide a site.
        """
        weights = _ROW_WEIGHT * np.sqrt(pages_stood_for([self._rows[page.url][0] for page in pages]))
        _, sites = np.unique([page.group for page in pages], return_inverse=True)
        weights *= np.minimum(1, _SITE_WEIGHT / np.bincount(sites, weights))[sites]
        weights *= min(
            1, _TIMES_REFERENCE * sum(not page.synthetic for page in self._reference) / weights.sum()
        )
        return dict(zip((page.url for page in pages), weights.tolist(), strict=True))

    def _trainer(self, pages: Sequence[LabelledPage]) -> Trainer:
        return Trainer(replace(self.data, own=pages).examples(), chosen=self.weights(pages))


def _later_half(rows: Sequence[tuple[TrainingRow, LabelledPage]]) -> list[LabelledPage]:
    """The later half of each site's pages.

    A digest of the site's name decides which half gets an odd page, so that sites with a single page are shared out.
    Pages that were rendered on a second look are halved separately. They come at the end of a crawl and are nearly
    all misses of the model in service, so they would otherwise crowd out the pages on which it is right.
    """
    sites = defaultdict(list)
    for row, page in rows:
        sites[row.site, row.second_look].append(page)
    halves = (own[(len(own) + int(site_digest(site), 16) % 2) // 2 :] for (site, _), own in sites.items())
    return [page for half in halves for page in half]


def _in_time(row: TrainingRow) -> tuple[float, str]:
    return row.time, row.page


def _as_page(row: TrainingRow) -> LabelledPage:
    return LabelledPage(
        f"https://{row.site}/{row.page}",
        row.site,
        row.label,
        static_words=row.static_words,
        features=row.signals,
        fetched_at=datetime.fromtimestamp(row.time, UTC),
    )
