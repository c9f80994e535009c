"""What `train`, `evaluate` and `promote` share: the tables that they read, and the scores that they print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jsgate.cli.terminal import print_table, printable, warn

if TYPE_CHECKING:
    from jsgate.datasets.labelling.tables import LabelledPage
    from jsgate.training.evaluation.evaluator import Evaluation
    from jsgate.training.evaluation.trials import Comparison
    from jsgate.training.trained_model import TrainedModel

tables_argument = click.argument(
    "tables", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
split_option = click.option(
    "--split",
    type=click.Choice(["site", "page"]),
    help="Score on new sites only, or on new pages of known sites too.  [default: as the model was trained]",
)


def read_tables(tables: Sequence[Path]) -> "list[LabelledPage]":
    """The labelled rows of these tables, or else of the reference table. A page in several keeps its last row."""
    from jsgate.datasets.labelling.tables import read_table
    from jsgate.features.extract import EXTRACTOR_VERSION
    from jsgate.training.reference import reference_rows

    rows = [] if tables else reference_rows()
    for table in tables:
        read = read_table(table)
        rows += read
        if others := sorted({row.extractor for row in read} - {EXTRACTOR_VERSION}):
            warn(
                f"{table} holds signals from extractor version {others[0]}, and this release computes version "
                f"{EXTRACTOR_VERSION}. Run `jsgate label` on its captures again for figures that hold in service."
            )
    return list({(row.url, row.synthetic): row for row in rows if row.label}.values())


def name_tables(tables: Sequence[Path]) -> str:
    return printable(", ".join(map(str, tables))) or "the reference table"


def find_baseline() -> "TrainedModel":
    """The model in service, to compare with. If MLflow fails, this warns and gives the shipped model."""
    from jsgate.errors import ModelError
    from jsgate.model.registry import champion_version
    from jsgate.training.tracking.promotion import model_in_service

    try:
        return model_in_service(champion_version())
    except ModelError as error:
        warn(f"comparing with the shipped model: {error}")
        return model_in_service(None)


def print_evaluation(evaluation: "Evaluation") -> None:
    for warning in evaluation.warnings:
        warn(warning)
    click.echo(f"{evaluation.trial.method}\n{evaluation.scope}\n")
    print_table(*evaluation.summary)
    if comparison := evaluation.comparison:
        click.echo("" if comparison.scope == evaluation.scope else f"\nCompared on {comparison.scope}\n")
        print_comparison(comparison)


def print_comparison(comparison: "Comparison") -> None:
    if comparison.is_possible:
        print_table(*comparison.table)
        click.echo()
    click.echo(printable(comparison.verdict))
