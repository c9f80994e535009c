"""The reference data that the shipped model is trained on: labels and signals, but no page content.

`python -m jsgate.training.reference CORPUS examples/site` is the middle step of `make model`.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from jsgate.datasets.captures import read_captures
from jsgate.datasets.tables import Row, read_table, write_table
from jsgate.features.extract import extract
from jsgate.training.cutouts import STAND_INS, cut_main_content

FOLDER = Path(__file__).parents[1] / "datasets" / "reference"
PAGES = FOLDER / "pages.parquet"
CUTOUTS = FOLDER / "cutouts.parquet"
PROBES = FOLDER / "probes.json"


def reference_rows() -> list[Row]:
    """The real pages, then the synthetic ones that only training sees."""
    return read_table(PAGES) + read_table(CUTOUTS)


def cutout_rows(corpus: Path, *, for_training: bool) -> Iterator[Row]:
    """Cut copies of the static pages. Half are for training; the rest show whether the model notices a cut."""
    static = {row.url: row for row in read_table(PAGES) if row.label == "static"}
    placeholders = [name for name in STAND_INS if name != "nothing"]
    for capture in read_captures([corpus]):
        draw, trains = divmod(zlib.crc32(capture.url.encode()), 2)
        row, response = static.get(capture.url), capture.response
        if row is None or response is None or trains != for_training:
            continue
        # The pages without a rendered copy are the commercial ones, which get a plain cut as well.
        stand_ins = [placeholders[draw % len(placeholders)], *(["nothing"] * (row.evidence != "rendered"))]
        for stand_in in stand_ins:
            html = cut_main_content(response.body, response.content_type, stand_in)
            if html and (features := extract(html, row.url))["scripts"]:
                url, evidence = f"{row.url}#cut-{stand_in}", f"cutout: {stand_in}"
                yield Row(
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


def probe(site: Path) -> dict[str, dict[str, float]]:
    """The signals of pages that the project does hold. They show which extractor made the tables."""
    return {page.name: extract(page.read_bytes()) for page in sorted(site.glob("*.html"))}


if __name__ == "__main__":
    corpus, site = map(Path, sys.argv[1:])
    write_table(cutout_rows(corpus, for_training=True), CUTOUTS)
    PROBES.write_text(json.dumps(probe(site)) + "\n", "utf-8")
