"""The queue of pages and their answers, which all tabs share. Each tab keeps its own place in the queue."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jsgate.datasets.labelling.reviews import Answer, Review, review_history, save_review
from jsgate.datasets.review.addresses import readable_url
from jsgate.datasets.review.cases import Case

Filter = Literal["all", "unanswered", "skipped", "render", "static", "unsure", "differs", "gain", "no gain"]
_FILTERS_OF_ANSWERS = ("render", "static", "unsure", "differs")


@dataclass(frozen=True)
class Search:
    """The pages that pass a filter and whose address holds every word of a query."""

    query: str = ""
    only: Filter = "all"


class Change(NamedTuple):
    """An answer that was given or cleared, and has not been undone."""

    serial: int
    """A later change has a higher number."""
    before: Answer | None


class ReviewSession:
    """Pages are known by their number in the queue.

    What can be undone follows from the lines of the reviews files alone, so it is the same in every tab and run.
    """

    def __init__(self, folder: Path, queue: Sequence[Case], reviews: dict[str, Review]) -> None:
        self.queue = queue
        self.skipped: set[int] = set()
        self.changes: defaultdict[int, list[Change]] = defaultdict(list)
        """Each page's changes, oldest first."""
        self._folder = folder
        self._names = [readable_url(case.url) for case in queue]
        self._serials = count()
        self._reviews: dict[int, Review] = {}
        numbers = {case.url: number for number, case in enumerate(queue)}
        for url, review in review_history(folder):
            if url in numbers:
                self._record(numbers[url], review)
        # Where several files disagree, the answers that `jsgate label` would use stand.
        self._reviews |= {numbers[url]: review for url, review in reviews.items() if url in numbers}

    def answer_of(self, number: int) -> Answer | None:
        return self._reviews[number].answer if number in self._reviews else None

    def next_page(self, after: int, search: Search) -> int | None:
        """The search's next page with no answer, going round to the start.

        A search for answered pages is gone through once instead, so that each of them can be checked.
        """
        found = self.find(search)
        later = [number for number in found if number > after]
        if search.only in _FILTERS_OF_ANSWERS:
            return next(iter(later), None)
        return next((number for number in later + found if not self.answer_of(number)), None)

    def save(self, number: int, answer: Answer | None, *, is_undo: bool = False) -> None:
        url, replaced = self.queue[number].url, self._reviews.get(number)
        self._record(number, save_review(self._folder, url, answer, replaces=replaced, is_undo=is_undo))
        self.skipped.discard(number)

    def _record(self, number: int, review: Review) -> None:
        if review.is_undo:
            del self.changes[number][-1:]
        else:
            self.changes[number].append(Change(next(self._serials), self.answer_of(number)))
        self._reviews[number] = review

    def last_change(self) -> dict[str, Any] | None:
        """The change that Undo would take back, with the summary of its page."""
        latest = [(changes[-1], number) for number, changes in self.changes.items() if changes]
        if not latest:
            return None
        change, number = max(latest)
        return self.summary(number) | change._asdict()

    def progress(self) -> dict[str, int]:
        """Agreement is counted on the pages where both the reviewer and the rule said render or static.

        Doubtful pages come first, so early agreement understates how often the rule is right.
        """
        answers = [(review.answer, self.queue[number].label) for number, review in self._reviews.items()]
        agreements = [answer == label for answer, label in answers if {answer, label} <= {"render", "static"}]
        return {
            "answered": sum(answer is not None for answer, _ in answers),
            "total": len(self.queue),
            "agreed": sum(agreements),
            "compared": len(agreements),
        }

    def summary(self, number: int) -> dict[str, Any]:
        """The rule's label and the model's probability are held back until there is an answer, so as not to sway it."""
        case, answer = self.queue[number], self.answer_of(number)
        summary = {
            "number": number,
            "url": case.url,
            "name": self._names[number],
            "new_words": case.new_words,
            "new_links": case.new_links,
            "skipped": number in self.skipped,
            "answer": answer,
        }
        if answer:
            summary |= {name: getattr(case, name) for name in ("label", "unusable", "probability")}
            summary["differs"] = self._differs(number)
        return summary

    def find(self, search: Search) -> list[int]:
        filters: dict[Filter, Callable[[int], object]] = {
            "all": lambda number: True,
            "unanswered": lambda number: not self.answer_of(number),
            "skipped": lambda number: number in self.skipped,
            "differs": self._differs,
            "gain": self._gains,
            "no gain": lambda number: not self._gains(number),
        }
        passes = filters.get(search.only, lambda number: self.answer_of(number) == search.only)
        words = search.query.casefold().split()
        addresses = (
            f"{name} {case.url}".casefold() for name, case in zip(self._names, self.queue, strict=True)
        )
        return [
            number
            for number, address in enumerate(addresses)
            if passes(number) and all(word in address for word in words)
        ]

    def _gains(self, number: int) -> bool:
        return bool(self.queue[number].new_words or self.queue[number].new_links)

    def _differs(self, number: int) -> bool:
        answer, label = self.answer_of(number), self.queue[number].label
        return answer in ("render", "static") and label not in (answer, None)
