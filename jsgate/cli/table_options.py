"""The tables that `train`, `evaluate` and `promote` read."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from jsgate.datasets.labelling.tables import LabelledPage

tables_argument = click.argument(
    "tables", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)


def read_tables(tables: Sequence[Path], *, with_reference: bool = False) -> "list[LabelledPage]":
    """With no table, the reference table. Where tables share a page, the last one's row stands."""
    from jsgate.datasets.labelling.tables import read_table
    from jsgate.training.reference import reference_rows

    rows = reference_rows() if with_reference or not tables else []
    rows += [row for table in tables for row in read_table(table)]
    return list({(row.url, row.synthetic): row for row in rows if row.label}.values())
