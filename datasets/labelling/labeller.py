"""Each captured page becomes one row of the table. Of several captures, the last one that gives a label is used.

A page is also unusable for these reasons, which do not come from comparing its copies:

- `failed fetch`: there was no response, or its status was 400 or more. A 404 that renders into content is an app,
  and is kept.
- `failed render`: the browser gave no copy, or the capture's metadata is not valid.
- `no rendered copy`: none is stored, and the labels file gives no label.
- `truncated`: the static copy was cut short, so it would look like an empty app.
- `past a limit`: one of the copies is too large or too complex to parse.
- `wall`: the rendered copy is a challenge or another wall.
- `unexpected error`: jsgate failed on the page, and printed why.
- `reviewer unsure`: the answer in `jsgate review` was "unsure".
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from jsgate.datasets.labelling.captures import Capture
from jsgate.datasets.labelling.label_files import LabelsFile, LabelsRow, page_key
from jsgate.datasets.labelling.reviews import Answer
from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.errors import LimitError
from jsgate.features.content.diff import LabelRule, Verdict, compare, verdict
from jsgate.features.extract import features_of
from jsgate.features.html.limits import check_size
from jsgate.features.html.sites import site_of
from jsgate.features.outcomes.walls import wall_reason
from jsgate.processes import map_in_processes

logger = logging.getLogger(__name__)

_GAINS = (
    "static_words", "rendered_words", "new_words", "text_gain", "new_links", "link_gain", "main_words", "main_gain",
)  # fmt: skip


def label_captures(
    captures: Iterable[Capture],
    rule: LabelRule = LabelRule(),  # noqa: B008 (frozen)
    *,
    labels: LabelsFile | None = None,
    reviews: Mapping[str, Answer] | None = None,
    workers: int = 1,
) -> Iterator[LabelledPage]:
    """A row for each capture, in order. A review outranks the rule, which outranks a given label."""
    labels, reviews = labels or LabelsFile(), reviews or {}
    jobs = ((capture, labels.find(capture), reviews.get(capture.url)) for capture in captures)
    return map_in_processes(partial(_label, rule), jobs, workers)


def one_row_a_page(rows: Iterable[LabelledPage]) -> list[LabelledPage]:
    """Of a page captured more than once, keep the last of the captures with the highest `precedence`."""
    kept: dict[str, LabelledPage] = {}
    for row in rows:
        if row.url not in kept or precedence(row) >= precedence(kept[row.url]):
            kept[row.url] = row
    return list(kept.values())


def precedence(row: LabelledPage) -> tuple[bool, ...]:
    """Ranks the captures of one URL. The rule's label comes first, so a review cannot change which is kept."""
    labelled_by_rule, has_both_copies = row.automatic_label is not None, row.new_words is not None
    return labelled_by_rule, row.origin == "review", row.label is not None, has_both_copies


def label_capture(capture: Capture, rule: LabelRule) -> LabelledPage:
    """The row that the capture alone gives. It has features unless the static copy is of no use."""
    response = capture.response
    row = LabelledPage(capture.url, "", None, evidence="", fetched_at=capture.fetched_at)
    try:
        row = replace(row, group=site_of(response.url if response else page_key(capture.url)))
        return _fill(row, capture, rule)
    except LimitError:
        return replace(row, unusable="past a limit")
    except Exception as error:
        logger.warning("Warning: could not label %r: %r", capture.url, error)
        return replace(row, unusable="unexpected error")


def _fill(row: LabelledPage, capture: Capture, rule: LabelRule) -> LabelledPage:
    response = capture.response
    if response is None or (response.error and not response.truncated):
        return replace(row, unusable="failed fetch")
    check_size(response.body)
    # A truncated page would look as if the render had added the rest of it.
    if response.truncated:
        return replace(row, unusable="truncated")
    static, rendered = capture.copies()
    row = replace(row, features=features_of(static.survey), stack="+".join(static.survey.frameworks[:2]))
    if rendered is None:
        failure = "failed fetch" if response.status >= 400 else "failed render"
        return replace(row, unusable=failure if capture.failure else "no rendered copy")
    diff = compare(static.content, rendered.content)
    found = verdict(diff, rule, refused=capture.refused, missing=capture.missing)
    if wall_reason(rendered.survey):
        found = Verdict(None, "wall")
    # Hosts with no rewrite rules serve working apps with 404. Any other error page is not the page.
    failed = response.status >= 400 and not (response.status == 404 and found.label == "render")
    label, unusable = (None, "failed fetch") if failed else (found.label, found.unusable)
    row = replace(row, **{name: getattr(diff, name) for name in _GAINS})
    return replace(row, label=label, automatic_label=label, unusable=unusable, evidence="rendered")


def _label(rule: LabelRule, job: tuple[Capture, LabelsRow, Answer | None]) -> LabelledPage:
    capture, given, answer = job
    if capture.response and capture.url.startswith("file:") and given.url:
        capture = replace(capture, url=given.url, response=replace(capture.response, url=page_key(given.url)))
    row = label_capture(capture, rule)
    group = given.group or row.group or row.url
    row = replace(row, group=group, stack=given.stack or row.stack, batch=given.batch)
    if not row.features:
        return row
    if capture.rendered is None:
        if given.label:
            return replace(row, label=given.label, unusable=None, evidence=given.evidence, origin="labels")
    elif answer == "unsure":
        return replace(row, label=None, unusable="reviewer unsure", origin="review")
    elif answer:
        return replace(row, label=answer, unusable=None, origin="review")
    return row
