"""Writes a sample as a URL list that carries its weights."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict, astuple, fields
from pathlib import Path

from jsgate.datasets.sampling.sampler import Drawn
from jsgate.files.results import csv_cell


def write_sample(urls: Iterable[Drawn], path: Path) -> None:
    """JSON Lines for `.jsonl`, commas for `.csv`, and tabs for any other name."""
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() == ".jsonl":
            file.writelines(json.dumps(asdict(drawn)) + "\n" for drawn in urls)
            return
        table = csv.writer(
            file, delimiter="," if path.suffix.lower() == ".csv" else "\t", lineterminator="\n"
        )
        table.writerow(field.name for field in fields(Drawn))
        table.writerows(map(csv_cell, astuple(drawn)) for drawn in urls)
