"""The reference data that the shipped model is trained on: labels and signals, but no page content.

`python -m jsgate.training.reference CORPUS examples/site` is the middle step of `make model`.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jsgate.datasets.captures import read_captures
from jsgate.datasets.tables import Row, read_table, write_table
from jsgate.features.extract import extract
from jsgate.training.cutouts import cut_main_content

FOLDER = Path(__file__).parents[1] / "datasets" / "reference"
PAGES = FOLDER / "pages.parquet"
CUTOUTS = FOLDER / "cutouts.parquet"
PROBES = FOLDER / "probes.json"


def reference_rows() -> list[Row]:
    """The real pages, then the synthetic ones that only training sees."""
    return read_table(PAGES) + read_table(CUTOUTS)


def is_cut_for_training(url: str) -> bool:
    """Half of the pages are; the other half shows whether the model notices a cut."""
    return zlib.crc32(url.encode()) % 2 == 1


def cutout_rows(corpus: Path) -> Iterator[Row]:
    """A cut copy of each static page that has no rendered copy: these are the corpus's commercial pages."""
    static = {
        row.url: row for row in read_table(PAGES) if row.label == "static" and row.evidence != "rendered"
    }
    for capture in read_captures([corpus]):
        if capture.response and capture.url in static:
            html = cut_main_content(capture.response.body, capture.response.content_type)
            if html and (features := extract(html, capture.url))["scripts"]:
                yield replace(
                    static[capture.url], label="render", evidence="cutout", synthetic=True, features=features
                )


def probe(site: Path) -> dict[str, dict[str, float]]:
    """The signals of pages that the project does hold. They show which extractor made the tables."""
    return {page.name: extract(page.read_bytes()) for page in sorted(site.glob("*.html"))}


if __name__ == "__main__":
    corpus, site = map(Path, sys.argv[1:])
    write_table((row for row in cutout_rows(corpus) if is_cut_for_training(row.url)), CUTOUTS)
    PROBES.write_text(json.dumps(probe(site)) + "\n", "utf-8")
