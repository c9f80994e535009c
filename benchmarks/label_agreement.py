"""How often the automatic label agrees with a corpus's index.csv, on its paired pages.

Usage: python benchmarks/label_agreement.py CORPUS [--batch NAME] [--list]
"""

import os
from collections import Counter
from pathlib import Path

import click

from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.labeller import label_captures
from jsgate.files.delimited import read_records


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--batch", help="Only the pages with this value in the index's batch column.")
@click.option("--list", "list_pages", is_flag=True, help="List the pages on which the two disagree.")
def main(corpus: Path, batch: str | None, list_pages: bool) -> None:
    paired = [
        row
        for _, row in read_records(corpus / "index.csv", "url")
        if row["evidence"] == "rendered" and batch in (None, row.get("batch"))
    ]
    index = {row["url"]: row["label"] or row["unusable"] for row in paired}
    captures = read_captures(sorted({corpus / row["file"] for row in paired}))
    rows = label_captures(
        (capture for capture in captures if capture.url in index), workers=os.cpu_count() or 1
    )
    pages = [(index[row.url], row.label or row.unusable, row.url) for row in rows]
    for title, chosen in (
        ("render or static in the index", [page for page in pages if page[0] in ("render", "static")]),
        ("all paired pages, unusable reasons included", pages),
    ):
        agreed = sum(theirs == ours for theirs, ours, _ in chosen)
        print(f"{title}: {agreed} of {len(chosen)} agree ({agreed / len(chosen):.1%})")
    disputed = sorted(page for page in pages if page[0] != page[1])
    if list_pages:
        print_table(("index", "jsgate", "url"), disputed)
    else:
        counts = Counter(page[:2] for page in disputed)
        print_table(("index", "jsgate", "pages"), ((*pair, count) for pair, count in counts.most_common()))


if __name__ == "__main__":
    main()
