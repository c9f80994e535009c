"""How many of the pages that the gate rightly renders it loses when a site makes a harmless change.

Usage: python benchmarks/steadiness.py CORPUS [--batch BATCH]
Each page is decided by a model that was fitted without its site. A change is made to the rendered copy as well,
and a page whose label it alters is left out.
"""

import argparse
import zlib
from collections import Counter
from pathlib import Path

from harmless_changes import CHANGES, SEEN_IN_KIND
from quality import read_index

from jsgate import Gate
from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.html.document import parse, parse_page
from jsgate.training.fitting import FOLDS, fit
from jsgate.training.reference import reference_rows, without_sites
from jsgate.training.synthetic import label_of_pair


def fold_of(group):
    return zlib.crc32(group.encode()) % FOLDS


def fold_gates():
    """For each fold of groups, a gate whose model is fitted and calibrated on all the other groups."""
    rows = reference_rows()
    folds = [{row.group for row in rows if fold_of(row.group) == fold} for fold in range(FOLDS)]
    return [Gate(fit(without_sites(rows, groups))) for groups in folds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--batch", default="a")
    arguments = parser.parse_args()
    index = read_index(arguments.corpus)
    gates = fold_gates()
    tried, lost = Counter(), Counter()
    for capture in read_captures([arguments.corpus]):
        row, url = index[capture.url], capture.url
        if (row["batch"], row["label"]) != (arguments.batch, "render") or not capture.rendered:
            continue
        gate = gates[fold_of(row["group"])]
        static = parse_page(capture.response.body, capture.response.content_type).html
        rendered = parse(capture.rendered).html
        if not gate.decide(static, url).needs_js:
            continue
        for name, change in CHANGES.items():
            if label_of_pair(changed := change(static), change(rendered), url) == "render":
                tried[name] += 1
                lost[name] += not gate.decide(changed, url).needs_js
    print_table(
        ("change", "training has its like", "pages", "lost", "share"),
        [
            (
                name,
                "yes" if name in SEEN_IN_KIND else "no",
                tried[name],
                lost[name],
                f"{lost[name] / tried[name]:.1%}",
            )
            for name in CHANGES
        ],
    )


if __name__ == "__main__":
    main()
