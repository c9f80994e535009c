"""A sample is a URL list: JSON Lines for `.jsonl`, commas for `.csv`, and tabs for `.tsv` and `.txt`.

- `url`: the normalised URL.
- `stratum`: `home-suspect`, `home-other`, `inner-suspect` or `inner-other`. A home page is `/`, `/index.*` or
  `/default.*` with no query, and `--suspects` says which pages are suspects.
- `stratum_weight`: the stratum's estimated size, after the cap on each site, divided by the number drawn from it.
- `weight`: `stratum_weight` times the number of its site's URLs that this one stands for.

The sample is rich in suspects on purpose, so its plain rates say nothing about the list. Weight them, as in
`(pages.weight * pages.needs_js).sum() / pages.weight.sum()`. `weight` gives a rate over all the list's live URLs
that pass the HTTPS and platform filters. `stratum_weight` gives a rate in which no site counts more than
`--per-site` times, which varies less when a few sites fill the list.

Sums of weights are unbiased. A rate is a ratio of two such sums, so it has a small bias that fades as the sample
grows. The weights do not cover a stratum from which nothing was drawn, and a warning says so.
"""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict, astuple, fields
from pathlib import Path

from jsgate.datasets.sampling.sampler import Drawn
from jsgate.files.results import csv_cell


def write_sample(urls: Iterable[Drawn], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() == ".jsonl":
            file.writelines(json.dumps(asdict(drawn)) + "\n" for drawn in urls)
            return
        table = csv.writer(
            file, delimiter="," if path.suffix.lower() == ".csv" else "\t", lineterminator="\n"
        )
        table.writerow(field.name for field in fields(Drawn))
        table.writerows(map(csv_cell, astuple(drawn)) for drawn in urls)
