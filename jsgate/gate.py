"""The gate: a page in, a decision out."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from jsgate.decision import ENGINES, Decision, EngineName, Engines, Failure, Observation, Page, check_engines
from jsgate.errors import InputError, JsgateError
from jsgate.features.copy import Copy
from jsgate.features.html.sites import site_of
from jsgate.features.outcomes.headers import Headers
from jsgate.judge import FailedRequests, Judge, Judgement, Terms, is_open
from jsgate.model.registry import ModelSource, load_bundle
from jsgate.requirement import Requirement
from jsgate.tradeoff import RunningBudget, Tradeoff, renders_allowed

if TYPE_CHECKING:
    from jsgate.files.training_rows import RowWriter
    from jsgate.memory import SiteMemory

logger = logging.getLogger(__name__)


class Gate:
    """Decides whether pages need a browser. Threads may share one gate.

    - `model` is a model folder or an MLflow URI. The default is the shipped model. A missing or damaged one raises
      `ModelError`.
    - `threshold`, `recall` or `budget` sets the trade-off. Give at most one. A call may give another.
    - `memory` turns on site memory, which learns from `observe`. It is a `SiteMemory`, the path of its file, the
      address of its server, or True for one that lasts as long as the gate.
    - `engines` names the engines that you have: "light", "chromium" or both. The gate then says which to try. A
      page that goes through both counts once towards a budget.
    - `save_rows` is a folder or fsspec URL where each observed render leaves a row for `jsgate retrain`. It turns
      on site memory. `gate.rows.flush()` writes the waiting rows at once.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
        memory: "SiteMemory | str | os.PathLike[str] | bool | None" = None,
        engines: Engines = None,
        save_rows: "RowWriter | str | os.PathLike[str] | None" = None,
    ) -> None:
        self.engines = check_engines(engines)
        self._tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget)
        self._bundle = load_bundle(model)
        self._running_budget = lru_cache(maxsize=32)(RunningBudget)
        self._asked_again: set[str] = set()
        self.rows = _open_rows(save_rows) if save_rows else None
        """What writes the training rows, if any are kept."""
        if memory is None or memory is False:
            memory = True if self.rows else None
        self._judge = Judge(self._bundle, None if memory is None else _open_memory(memory), self.rows)

    @property
    def memory(self) -> "SiteMemory | None":
        return self._judge.memory

    @property
    def model_version(self) -> str:
        return self._bundle.version

    @property
    def threshold(self) -> float:
        """The probability from which a page is rendered. Under a budget, this is the model's own."""
        return self._judge.cut(self._terms(self._tradeoff, None))

    @property
    def drift(self) -> float | None:
        """From 0 to 1, how far the scores of this gate's recent pages are from the model's training pages'.

        None before 200 pages, or with a model that does not record its training scores.
        """
        from jsgate.memory.scores import drift_between, histogram

        return drift_between(
            histogram(self._judge.recent_scores.copy()), histogram(self._bundle.score_quantiles)
        )

    def decide(
        self,
        html: bytes | str | Copy,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        headers: Headers | None = None,
        explain: bool = False,
        require: str | Iterable[str] | None = None,
        render: bool | None = None,
        checks: bool = True,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
        engines: Engines = None,
    ) -> Decision:
        """Decide one page, and return a `Decision`. The page's arguments are the fields of `Page`.

        `explain` adds the main reasons in plain words, and `require` takes selectors that the page must match. With
        `render`, you choose between static and render yourself, which spends no budget. With `checks` off, site
        memory gives its advice but asks for no check or audit.

        A budget is kept across this gate's calls. Renders that `require` or an audit asks for come on top of it.
        """
        tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget) or self._tradeoff
        terms = self._terms(tradeoff, engines, ranking=True)
        page, copy = _page_and_copy(html, url, content_type, status, location, headers)
        judged = self._judge.judge(page, copy, terms, explain, Requirement(require), render)
        judged = judged._replace(may_check=False) if not checks else judged
        if tradeoff.budget is None:
            return self._judge.settle(judged)
        again = page.url in self._asked_again
        self._asked_again.discard(page.url)
        rank = self._rank(judged, check=bool(judged.check)) if is_open(judged.decision) else None
        admitted = self._running_budget(tradeoff.budget).admit(rank, new_page=not again)
        return self._judge.settle(judged, within_budget=admitted)

    def decide_many(
        self,
        pages: Iterable[Page | bytes | str | Mapping[str, Any] | tuple[Any, ...]],
        *,
        explain: bool = False,
        require: str | Iterable[str] | None = None,
        render: bool | None = None,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
        engines: Engines = None,
    ) -> list[Decision | Failure]:
        """Decide many pages, and return a `Decision` or a `Failure` for each, in order.

        Each page is a `Page`, its HTML alone, or a mapping or a tuple of its fields. A budget is spent on the
        likeliest pages of this call.
        """
        if isinstance(pages, bytes | str | Mapping) or not isinstance(pages, Iterable):
            raise InputError("decide_many takes a list of pages; use decide for one")
        tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget) or self._tradeoff
        terms, requirement = self._terms(tradeoff, engines, ranking=True), Requirement(require)
        results: dict[int, Decision | Failure] = {}
        judged: dict[int, Judgement] = {}
        for at, given in enumerate(pages):
            try:
                page = Page.of(given)
                copy = Copy(page.html, page.url, page.content_type)
                judged[at] = self._judge.judge(page, copy, terms, explain, requirement, render)
            except JsgateError as error:
                results[at] = Failure.of(error)
            except Exception as error:
                logger.exception("Could not decide page %d of the batch", at)
                results[at] = Failure(f"jsgate failed on this page: {error!r}", "internal")
        admitted = None if tradeoff.budget is None else self._spend(tradeoff.budget, judged)
        for at, judgement in judged.items():
            within_budget = None if admitted is None else at in admitted
            results[at] = self._judge.settle(judgement, within_budget=within_budget)
        return [results[at] for at in range(len(results))]

    def observe(
        self,
        url: str,
        static: bytes | str | Copy,
        rendered: bytes | str | Copy | None,
        content_type: str | None = None,
        *,
        refused: FailedRequests = (),
        missing: FailedRequests = (),
        asked_for_data: bool = False,
        engine: EngineName | None = None,
        partial: str | None = None,
        engines: Engines = None,
    ) -> Observation:
        """Report a render, so that site memory learns from it. The `Observation` says whether the render is enough.

        - `url` and `static` are what you gave to `decide`.
        - `rendered` is the DOM, as text or UTF-8, or None if the engine failed.
        - `engine` is the engine that ran. The default is a full browser.
        - `partial` is your engine's reason to think that the page holds more, such as "scroll". Give
          "script_error" if a script threw: that counts only if the DOM still looks as if it needs a render.
        - `missing` lists the render's requests that got a 404 or 410, and `refused` those that failed otherwise,
          each as `(resource type, URL)`. They keep a page whose data never arrived from counting as static.
        - `asked_for_data` says that the page's scripts asked a server for data. Another page of its kind may then
          gain where this one did not, so more of them are checked in the light engine.
        """
        at_hand = self._at_hand(engines)
        if not (self.memory or engine or at_hand):
            raise InputError("observe needs site memory, Gate(memory=FILE), or the name of the engine")
        _, before = _page_and_copy(static, url, content_type)
        if not (url and site_of(url)):
            raise InputError(f"observe needs the page's absolute URL, not {url!r}")
        if not (isinstance(rendered, Copy) or (rendered is None and engine)):
            rendered = before.after_render(Page.of((rendered,)).html)
        return self._judge.observe(
            url,
            before,
            rendered,
            by_light=check_engines(engine) == ("light",),
            has_chromium="chromium" in (at_hand or ENGINES),
            partial=partial,
            refused=refused,
            missing=missing,
            asked_for_data=asked_for_data,
        )

    def release(self, url: str) -> None:
        """Say that you will not report a render that the gate asked for, so that it can check another page instead."""
        if not isinstance(url, str):
            raise InputError(f"release takes the page's URL, not {type(url).__name__}")
        if self.memory:
            self.memory.release(url)

    def look_again(
        self,
        urls: Iterable[str],
        *,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
        engines: Engines = None,
    ) -> list[str]:
        """Return those of these URLs that were left static but would now be rendered, the likeliest first.

        Call it when no render is under way, and at the end of every run. A memory file keeps a page for at least 7
        days after it was last decided or asked about.
        """
        listed = list(urls) if isinstance(urls, Iterable) and not isinstance(urls, str) else None
        if listed is None or not all(isinstance(url, str) for url in listed):
            raise InputError("look_again takes a list of URLs")
        tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget) or self._tradeoff
        again = self._judge.look_again(listed, self._terms(tradeoff, engines))
        if tradeoff.budget is not None:
            # A page has earned its part of the budget once, and must not earn it by being decided again.
            again = again[: self._running_budget(tradeoff.budget).renders_left]
            self._asked_again = set(again)
        return again

    def apply_threshold(self, decision: Decision, threshold: float) -> Decision:
        """A decision made at a lower threshold, as it would have been at this one."""
        return (
            self._judge.hold_back(decision)
            if is_open(decision) and decision.probability < threshold
            else decision
        )

    def _at_hand(self, engines: Engines) -> tuple[EngineName, ...]:
        return self.engines if engines is None else check_engines(engines)

    def _terms(self, tradeoff: Tradeoff, engines: Engines, *, ranking: bool = False) -> Terms:
        """With `ranking` under a budget, every page starts as a render, and the budget holds back the excess."""
        threshold = tradeoff.threshold
        if tradeoff.budget is not None:
            threshold = 0.0 if ranking else self._bundle.calibration.threshold
        elif tradeoff.recall is not None:
            if self.memory:
                threshold = self.memory.threshold_for_recall(tradeoff.recall, self._bundle)
            if threshold is None:
                threshold = self._bundle.calibration.threshold_for_recall(tradeoff.recall)
        return Terms(threshold, self._at_hand(engines))

    def _rank(self, judged: Judgement, *, check: bool) -> float:
        """A check comes after the pages that probably need a browser, and before the doubtful ones."""
        return max(judged.decision.probability, self._bundle.calibration.threshold if check else 0)

    def _spend(self, budget: float, judged: Mapping[int, Judgement]) -> set[int]:
        """The pages of a batch that its budget goes to. One page of each site may go first as a check."""
        checks = set({each.check: at for at, each in reversed(list(judged.items())) if each.check}.values())
        ranks = {
            at: self._rank(each, check=at in checks) for at, each in judged.items() if is_open(each.decision)
        }
        return set(sorted(ranks, key=lambda at: -ranks[at])[: renders_allowed(budget, len(judged))])


def _open_memory(memory: "SiteMemory | str | os.PathLike[str] | bool") -> "SiteMemory":
    from jsgate.memory import SiteMemory

    return (
        memory if isinstance(memory, SiteMemory) else SiteMemory(None if isinstance(memory, bool) else memory)
    )


def _open_rows(rows: "RowWriter | str | os.PathLike[str]") -> "RowWriter":
    from jsgate.files.training_rows import RowWriter

    return rows if isinstance(rows, RowWriter) else RowWriter(rows)


def _page_and_copy(html: bytes | str | Copy, *fields: Any) -> tuple[Page, Copy]:
    """`fields` are those of `Page`. A `Copy` has been decoded by its own content type, so that one holds."""
    if isinstance(html, Copy):
        page = Page(html.html, *fields)
        return replace(page, url=page.url or html.url, content_type=html.content_type), html
    page = Page(html, *fields)
    return page, Copy(page.html, page.url, page.content_type)
