"""Turns loaded pages into result rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from jsgate.decision import Decision, Failure, Page
from jsgate.errors import JsgateError
from jsgate.files.results import ResultRow, result_row
from jsgate.gate import Gate
from jsgate.model.bundle import Bundle
from jsgate.model.registry import load_bundle
from jsgate.requirement import check_selectors
from jsgate.serving.batch.loading import Loaded
from jsgate.serving.batch.tasks import Batch
from jsgate.tradeoff import Tradeoff, renders_allowed


class Scorer:
    """A gate with the user's settings. It is pickled with its model, so a worker needs no model files."""

    def __init__(
        self, bundle: Bundle, *, explain: bool = False, require: Sequence[str] = (), **tradeoff: Any
    ) -> None:
        self._bundle = bundle
        self._gate = Gate(bundle, **tradeoff)
        self.tradeoff = Tradeoff(**tradeoff)
        self.budget = self.tradeoff.budget
        self.require = check_selectors(require)
        self._options: dict[str, Any] = {**vars(self.tradeoff), "explain": explain, "require": self.require}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Scorer, **self._options), (self._bundle,)

    @property
    def settings(self) -> dict[str, object]:
        """Everything that can change a row, under the name of its option."""
        return {"--model": self._bundle.version} | {
            f"--{name}": value for name, value in self._options.items()
        }

    @property
    def is_shipped_model(self) -> bool:
        return self._bundle.version == load_bundle().version

    @property
    def threshold(self) -> float | None:
        """The probability from which a page is rendered, or None under a budget."""
        return self._gate.threshold if self.budget is None else None

    def score(self, loaded: Loaded) -> ResultRow:
        """Decide one page. Under a budget, every candidate is marked `render` until `within_budget` chooses."""
        page = loaded.page
        return result_row(
            self._decide(page) if isinstance(page, Page) else page,
            url=loaded.url,
            final_url=page.url if isinstance(page, Page) else None,
            status=loaded.status,
            truncated=loaded.truncated,
            source=loaded.source,
        )

    def score_batch(self, batch: Batch[Loaded]) -> Batch[ResultRow]:
        return Batch([(key, self.score(loaded)) for key, loaded in batch.entries], batch.steps, batch.end)

    def _decide(self, page: Page) -> Decision | Failure:
        try:
            return self._gate.decide(
                page.html,
                page.url,
                page.content_type,
                page.status,
                location=page.location,
                headers=page.headers,
                explain=self._options["explain"],
                require=self.require,
                threshold=None if self.budget is None else 0,
            )
        except JsgateError as error:
            return Failure.of(error)
        except Exception as error:
            # If this were raised, one page would stop the job at the same place on every resume.
            return Failure(f"a fault in jsgate: {error!r}", "internal")

    def within_budget(self, rows: Iterable[ResultRow]) -> Iterator[ResultRow]:
        """Apply the budget to a whole job's rows, so that only the likeliest pages stay `render`.

        `rows` is read twice. Pages of one template have equal scores, so no threshold could meet a budget
        exactly. Among equals, the earlier page is rendered.
        """
        if self.budget is None:
            yield from rows
            return
        decided = (row for row in rows if row["action"])
        scores = np.fromiter((row["probability"] if row["needs_js"] else -1 for row in decided), float)
        granted = np.zeros(len(scores), bool)
        granted[np.argsort(-scores, kind="stable")[: renders_allowed(self.budget, len(scores))]] = True
        grants = iter(granted)
        for row in rows:
            if row["action"] and not next(grants):
                yield row | self._gate.apply_threshold(Decision.from_dict(row), math.inf).to_dict()
            else:
                yield row
