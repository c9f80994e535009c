"""The pages to review, each with what the rule and the model make of it."""

import os
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import BinaryIO

from jsgate.datasets.labelling.captures import Capture
from jsgate.datasets.labelling.labeller import label_capture
from jsgate.features.gain.diff import LabelRule
from jsgate.gate import Gate
from jsgate.processes import map_in_processes


@dataclass(frozen=True, slots=True)
class Case:
    url: str
    label: str | None
    unusable: str | None
    probability: float
    model_renders: bool
    place: int
    """Where its capture lies on the `Shelf`."""


class Shelf:
    """Keeps captures in a scratch file: thousands do not fit in memory, and a gzipped WARC has no index."""

    def __init__(self, scratch: BinaryIO) -> None:
        self._file = scratch

    def put(self, capture: Capture) -> int:
        place = self._file.seek(0, os.SEEK_END)
        pickle.dump(capture, self._file)
        return place

    def get(self, place: int) -> Capture:
        self._file.seek(place)
        capture: Capture = pickle.load(self._file)
        return capture


def find_cases(
    captures: Iterable[Capture], shelf: Shelf, rule: LabelRule, model: str | None = None, workers: int = 1
) -> Iterator[Case]:
    """A case for each capture whose two copies can be read."""
    jobs = ((capture, shelf.put(capture)) for capture in captures if capture.rendered is not None)
    return filter(None, map_in_processes(partial(_assess, rule, model), jobs, workers))


@cache
def _gate(model: str | None) -> Gate:
    return Gate(model)


def _assess(rule: LabelRule, model: str | None, job: tuple[Capture, int]) -> Case | None:
    capture, place = job
    row = label_capture(capture, rule)
    if capture.response is None or not row.features:
        return None
    decision = _gate(model).decide(capture.response.body, capture.response.url, capture.response.content_type)
    return Case(row.url, row.label, row.unusable, decision.probability, decision.needs_js, place)
