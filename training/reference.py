"""The reference data that the shipped model is trained on. It holds labels and signals, and no page content.

pages.parquet has the real pages, each with its batch, and synthetic.parquet the pages that are made from them.
sites.csv gives the repository, commit and folder of each site of batch `d`, so that it can be captured again.

`python -m jsgate.training.reference FOLDER...` rebuilds it, as the first step of `make model`. Each folder is a corpus:
WARC files, and an index.csv that is a labels file. Only the pages that the index lists are used.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.label_files import LabelsFile
from jsgate.datasets.labelling.labeller import label_captures, one_row_a_page
from jsgate.datasets.labelling.tables import LabelledPage, read_table, write_table
from jsgate.features.extract import survey_page
from jsgate.features.html.document import decode
from jsgate.features.html.sites import site_of
from jsgate.features.signals.selection import Selection, signals_of_version_1
from jsgate.training.synthetic import synthetic_rows
from jsgate.training.variations import Donor

FOLDER = Path(__file__).parents[1] / "datasets" / "reference"
PAGES = "pages.parquet"
SYNTHETIC = "synthetic.parquet"
INDEX = "index.csv"

# No synthetic pages are made from a page with more characters than this, since they would take too long.
_LARGEST_COPIED = 400_000


def reference_rows() -> list[LabelledPage]:
    """The real pages, then the synthetic ones that only training sees."""
    return read_table(FOLDER / PAGES) + read_table(FOLDER / SYNTHETIC)


def without_sites(rows: Sequence[LabelledPage], names: Collection[str]) -> list[LabelledPage]:
    """Leave out the groups that have one of these names or sites, and the synthetic rows that they lent parts to."""
    groups = {row.group for row in rows if row.group in names or site_of(row.url) in names}
    return [row for row in rows if row.group not in groups and not (row.synthetic and row.stack in groups)]


def build_reference(corpora: Sequence[Path], output: Path = FOLDER) -> None:
    """Label the corpora's pages, make the synthetic pages from them, and write both tables."""
    pages = {row.url: row for row in one_row_a_page(row for corpus in corpora for row in _label(corpus))}
    donors: list[Donor] = []
    synthetic: list[LabelledPage] = []
    for row, static, rendered in _with_html(pages.values(), corpora):
        pages[row.url] = replace(row, features=_signals_of_version_1(static, row.url) | row.features)
        # The static pages without a rendered copy are the commercial ones.
        if row.label == "static" and not rendered and len(static) < _LARGEST_COPIED:
            donors += filter(None, [Donor.of(static, row.group)])
    for row, static, rendered in _with_html(pages.values(), corpora):
        if len(static) < _LARGEST_COPIED:
            synthetic += synthetic_rows(row, static, rendered, donors)
    write_table(pages.values(), output / PAGES)
    write_table(synthetic, output / SYNTHETIC)


def _label(corpus: Path) -> Iterator[LabelledPage]:
    index = LabelsFile(corpus / INDEX)
    listed = (capture for capture in read_captures([corpus]) if index.find(capture).url)
    return label_captures(listed, labels=index)


def _with_html(
    pages: Iterable[LabelledPage], corpora: Sequence[Path]
) -> Iterator[tuple[LabelledPage, str, str | None]]:
    """Each render or static row, with its static and its rendered HTML."""
    rows = {(row.url, row.fetched_at): row for row in pages if row.label in ("render", "static")}
    for capture in read_captures(corpora):
        if (response := capture.response) and (row := rows.pop((capture.url, capture.fetched_at), None)):
            rendered = capture.rendered.decode("utf-8", "replace") if capture.rendered else None
            yield row, decode(response.body, response.content_type), rendered


def _signals_of_version_1(html: str, url: str) -> dict[str, float]:
    """With these, the real pages can be trained on beside a table from release 0.1."""
    names = list(signals_of_version_1())
    return dict(zip(names, map(float, Selection(names, 1).values(survey_page(html, url))), strict=True))


@click.command(help=__doc__)
@click.argument(
    "corpora", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def main(corpora: Sequence[Path]) -> None:
    for corpus in corpora:
        if not (corpus / INDEX).is_file():
            raise click.UsageError(f"{corpus} has no {INDEX}")
    build_reference(corpora)


if __name__ == "__main__":
    main()
