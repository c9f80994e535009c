"""The pages to review, each with what the rule and the model make of it."""

import logging
import os
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import BinaryIO

from jsgate.datasets.labelling.captures import Capture
from jsgate.datasets.labelling.labeller import label_capture, precedence
from jsgate.features.content.diff import LabelRule
from jsgate.gate import Gate
from jsgate.processes import map_in_processes

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Case:
    """One page to review. `label` and `unusable` are the automatic rule's."""

    url: str
    label: str | None
    unusable: str | None
    probability: float | None
    """None if the model failed on the page."""
    model_renders: bool
    offset: int
    """Where its capture lies in the `CaptureStore`."""
    new_words: float = 0
    new_links: int = 0
    precedence: tuple[bool, ...] = ()
    """Of several captures of one URL, the one with the highest precedence is reviewed."""


class CaptureStore:
    """Keeps captures in a scratch file, because thousands do not fit in memory and a gzipped WARC has no index."""

    def __init__(self, scratch: BinaryIO) -> None:
        self._file = scratch

    def put(self, capture: Capture) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        pickle.dump(capture, self._file)
        return offset

    def get(self, offset: int) -> Capture:
        self._file.seek(offset)
        capture: Capture = pickle.load(self._file)
        return capture


def find_cases(
    captures: Iterable[Capture],
    store: CaptureStore,
    rule: LabelRule,
    model: str | None = None,
    workers: int = 1,
) -> Iterator[Case]:
    """A case for each capture whose two copies can be read."""
    jobs = ((capture, store.put(capture)) for capture in captures if capture.rendered is not None)
    return filter(None, map_in_processes(partial(_assess, rule, model), jobs, workers))


def one_case_a_page(cases: Iterable[Case]) -> list[Case]:
    """Of a page captured more than once, keep the capture that `jsgate label` keeps."""
    return list({case.url: case for case in sorted(cases, key=lambda case: case.precedence)}.values())


@cache
def _gate(model: str | None) -> Gate:
    return Gate(model)


def _assess(rule: LabelRule, model: str | None, job: tuple[Capture, int]) -> Case | None:
    capture, offset = job
    row, response, gate = label_capture(capture, rule), capture.response, _gate(model)
    if response is None or row.new_words is None or row.new_links is None:
        return None
    try:
        decision = gate.decide(response.body, response.url, response.content_type)
        probability, renders = decision.probability, decision.needs_js
    except Exception as error:
        logger.warning("Warning: the model could not judge %r: %r", capture.url, error)
        probability, renders = None, False
    return Case(
        row.url,
        row.label,
        row.unusable,
        probability,
        renders,
        offset,
        row.new_words,
        row.new_links,
        precedence(row),
    )
