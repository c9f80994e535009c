"""The reference data that the shipped model is trained on: labels and signals, but no page content.

`python -m jsgate.training.reference CORPUS examples/site` is the middle step of `make model`.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.tables import LabelledPage, read_table, write_table
from jsgate.features.extract import extract
from jsgate.features.html.document import decode
from jsgate.training.cutouts import STAND_INS, cut_main_content, cut_menus, cut_to_splash

FOLDER = Path(__file__).parents[1] / "datasets" / "reference"
PAGES = FOLDER / "pages.parquet"
CUTOUTS = FOLDER / "cutouts.parquet"
PROBES = FOLDER / "probes.json"

_MOST_MISSED = ("list", "table")
_IN_TURN = [name for name in STAND_INS if name not in ("nothing", *_MOST_MISSED)]


def reference_rows() -> list[LabelledPage]:
    """The real pages, then the synthetic ones that only training sees."""
    return read_table(PAGES) + read_table(CUTOUTS)


def cutout_rows(corpus: Path, *, for_training: bool) -> Iterator[LabelledPage]:
    """Cut copies of the static pages. Half are for training; the rest show whether the model notices a cut."""
    static = {row.url: row for row in read_table(PAGES) if row.label == "static"}
    for capture in read_captures([corpus]):
        draw, trains = divmod(zlib.crc32(capture.url.encode()), 2)
        row, response = static.get(capture.url), capture.response
        if row is None or response is None or trains != for_training:
            continue
        for kind, html in _cuts(decode(response.body, response.content_type), row, draw):
            if html and (features := extract(html, row.url))["scripts"]:
                url, evidence = f"{row.url}#cut-{kind}", f"cutout: {kind}"
                yield LabelledPage(
                    url,
                    row.group,
                    "render",
                    None,
                    evidence,
                    row.stack,
                    "cutout",
                    synthetic=True,
                    features=features,
                )


def _cuts(html: str, row: LabelledPage, draw: int) -> Iterator[tuple[str, str | None]]:
    turn, at = divmod(draw, len(_IN_TURN))
    # The pages without a rendered copy are the commercial ones, which all get a plain cut.
    commercial = row.evidence != "rendered"
    stand_ins = [_IN_TURN[at], *["nothing"] * commercial]
    if turn % 3 == 0 or not commercial:
        stand_ins += _MOST_MISSED
    yield from ((name, cut_main_content(html, name)) for name in stand_ins)
    if turn % 4 == 0 and row.features["own_scripts"]:
        yield "splash", cut_to_splash(html)
    if turn % 4 == 1 or not commercial:
        yield "menus", cut_menus(html)


def probe(site: Path) -> dict[str, dict[str, float]]:
    """The signals of pages that the project does hold. They show which extractor made the tables."""
    return {page.name: extract(page.read_bytes()) for page in sorted(site.glob("*.html"))}


if __name__ == "__main__":
    corpus, site = map(Path, sys.argv[1:])
    write_table(cutout_rows(corpus, for_training=True), CUTOUTS)
    PROBES.write_text(json.dumps(probe(site)) + "\n", "utf-8")
