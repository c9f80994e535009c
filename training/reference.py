"""The reference data that the shipped model is trained on: labels and signals, but no page content.

`python -m jsgate.training.reference CORPUS` is the middle step of `make model`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.tables import LabelledPage, read_table, write_table
from jsgate.features.html.document import decode
from jsgate.training.composition import Donor
from jsgate.training.synthetic import synthetic_rows

FOLDER = Path(__file__).parents[1] / "datasets" / "reference"
PAGES = FOLDER / "pages.parquet"
SYNTHETIC = FOLDER / "synthetic.parquet"

_LARGEST_DONOR = 400_000


def reference_rows() -> list[LabelledPage]:
    """The real pages, then the synthetic ones that only training sees."""
    return read_table(PAGES) + read_table(SYNTHETIC)


def _labelled_pages(corpus: Path) -> Iterator[tuple[LabelledPage, str, str | None]]:
    """Each render or static row of the reference table, with its static and rendered HTML."""
    rows = {row.url: row for row in read_table(PAGES) if row.label in ("render", "static")}
    for capture in read_captures([corpus]):
        if (row := rows.get(capture.url)) and (response := capture.response):
            rendered = capture.rendered.decode("utf-8", "replace") if capture.rendered else None
            yield row, decode(response.body, response.content_type), rendered


def make_synthetic_rows(corpus: Path) -> Iterator[LabelledPage]:
    # The pages without a rendered copy are the commercial ones.
    donors = [
        donor
        for row, static, rendered in _labelled_pages(corpus)
        if not rendered and row.label == "static" and len(static) < _LARGEST_DONOR
        if (donor := Donor.of(static, row.group))
    ]
    for row, static, rendered in _labelled_pages(corpus):
        yield from synthetic_rows(row, static, rendered, donors)


if __name__ == "__main__":
    write_table(make_synthetic_rows(Path(sys.argv[1])), SYNTHETIC)
