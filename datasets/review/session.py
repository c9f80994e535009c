"""A reviewer's way through the queue."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jsgate.datasets.labelling.reviews import Answer, read_reviews, save_review
from jsgate.datasets.review.cases import Case


class Session:
    """Takes up the answers already in the folder. Pages are known by their number in the queue."""

    def __init__(self, folder: Path, queue: Sequence[Case]) -> None:
        self.queue = queue
        self._folder = folder
        numbers = {case.url: number for number, case in enumerate(queue)}
        self._answers = {
            numbers[url]: answer for url, answer in read_reviews(folder).items() if url in numbers
        }

    def next_page(self) -> int | None:
        return next((number for number in range(len(self.queue)) if number not in self._answers), None)

    def answer(self, number: int, answer: Answer) -> None:
        save_review(self._folder, self.queue[number].url, answer)
        self._answers.pop(number, None)
        self._answers[number] = answer

    def undo(self) -> int | None:
        """Withdraw the latest answer and return its page."""
        number = next(reversed(self._answers), None)
        if number is not None:
            save_review(self._folder, self.queue[number].url, None)
            del self._answers[number]
        return number

    def progress(self) -> dict[str, int]:
        """Agreement is over the pages where the reviewer and the rule both said render or static."""
        agreements = [
            answer == self.queue[number].label
            for number, answer in self._answers.items()
            if {answer, self.queue[number].label} <= {"render", "static"}
        ]
        return {
            "answered": len(self._answers),
            "total": len(self.queue),
            "agreed": sum(agreements),
            "compared": len(agreements),
        }

    def last_answer(self) -> dict[str, Any] | None:
        """The only place where an automatic label leaves the server."""
        number = next(reversed(self._answers), None)
        if number is None:
            return None
        case = self.queue[number]
        return {
            "url": case.url,
            "answer": self._answers[number],
            "label": case.label,
            "unusable": case.unusable,
            "probability": case.probability,
        }
