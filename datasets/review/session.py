"""The queue of pages and their answers, which all tabs share. Each tab keeps its own place in it."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from jsgate.datasets.labelling.reviews import Answer, Review, save_review
from jsgate.datasets.review.addresses import readable_url
from jsgate.datasets.review.cases import Case

Filter = Literal["all", "unanswered", "skipped", "render", "static", "unsure", "differs", "gain", "no gain"]


class ReviewSession:
    """Takes up the reviews already given. Pages are known by their number in the queue."""

    def __init__(self, folder: Path, queue: Sequence[Case], reviews: dict[str, Review]) -> None:
        self.queue = queue
        self.skipped: set[int] = set()
        self._folder = folder
        self._names = [readable_url(case.url) for case in queue]
        self._reviews = {
            number: reviews[case.url] for number, case in enumerate(queue) if case.url in reviews
        }
        answered = (number for number in self._reviews if self.answer_of(number))
        self._from_earlier_runs = dict.fromkeys(
            sorted(answered, key=lambda number: self._reviews[number].time)
        )

    def answer_of(self, number: int) -> Answer | None:
        return self._reviews[number].answer if number in self._reviews else None

    def next_page(self, after: int = -1) -> int | None:
        """The next page with no answer, going round to the start."""
        numbers = chain(range(after + 1, len(self.queue)), range(after + 1))
        return next((number for number in numbers if not self.answer_of(number)), None)

    def save(self, number: int, answer: Answer | None) -> None:
        url = self.queue[number].url
        self._reviews[number] = save_review(self._folder, url, answer, replaces=self._reviews.get(number))
        self._from_earlier_runs.pop(number, None)
        self.skipped.discard(number)

    def latest_from_earlier_runs(self) -> dict[str, Any] | None:
        """What Undo withdraws in a tab that has no answer of its own."""
        number = next(reversed(self._from_earlier_runs), None)
        return None if number is None else self.summary(number)

    def progress(self) -> dict[str, int]:
        """Agreement is over the pages where the reviewer and the rule both said render or static."""
        answers = [(review.answer, self.queue[number].label) for number, review in self._reviews.items()]
        agreements = [answer == label for answer, label in answers if {answer, label} <= {"render", "static"}]
        return {
            "answered": sum(answer is not None for answer, _ in answers),
            "total": len(self.queue),
            "agreed": sum(agreements),
            "compared": len(agreements),
        }

    def summary(self, number: int) -> dict[str, Any]:
        """The only place where an automatic label leaves the server, and only once the page has an answer."""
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

    def search(self, query: str, only: Filter) -> list[int]:
        """The pages that pass the filter and whose address holds every word of the query."""
        filters: dict[Filter, Callable[[int], object]] = {
            "all": lambda number: True,
            "unanswered": lambda number: not self.answer_of(number),
            "skipped": lambda number: number in self.skipped,
            "differs": self._differs,
            "gain": self._gains,
            "no gain": lambda number: not self._gains(number),
        }
        passes = filters.get(only, lambda number: self.answer_of(number) == only)
        words = query.casefold().split()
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
