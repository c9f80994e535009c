"""`jsgate train`."""

from pathlib import Path

import click

from jsgate.cli.number_options import NumberRange, seed_option
from jsgate.cli.outputs import check_writable
from jsgate.cli.table_options import read_tables, tables_argument
from jsgate.cli.terminal import print_table, printable, warn
from jsgate.errors import InputError
from jsgate.extras import needs_extra


@click.command()
@tables_argument
@click.option("--with-reference", is_flag=True, help="Add the shipped reference table to TABLES.")
@click.option(
    "--holdout",
    type=NumberRange(0, 1, max_open=True),
    default=0.0,
    help="Leave out this share of the sites, always the same ones, for `promote` to compare on.",
)
@seed_option
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the model to this folder.",
)
@click.option("--overwrite", is_flag=True, help="Replace a model in that folder.")
def train(
    tables: tuple[Path, ...],
    with_reference: bool,
    holdout: float,
    seed: int,
    output: Path | None,
    overwrite: bool,
) -> None:
    """Fit and cross-validate a model, and register it in MLflow.

    TABLES come from `jsgate label`; with none, the shipped reference table is used. Runs go to mlruns/,
    or to MLFLOW_TRACKING_URI.

    \b
    Example:
      jsgate train pages.parquet --with-reference -o my-model
    """
    with needs_extra("train"):
        from jsgate.features.extract import FEATURE_NAMES
        from jsgate.model.bundle import SETTINGS_FILE
        from jsgate.training.examples import is_held_out
        from jsgate.training.tracking import train_and_log

    if output and (output / SETTINGS_FILE).exists() and not overwrite:
        raise InputError(f"{output} already holds a model; pass --overwrite to replace it")
    if output:
        check_writable(output)
    given = read_tables(tables, with_reference=with_reference)
    rows = [row for row in given if not is_held_out(row, holdout)]
    if holdout:
        click.echo(f"--holdout leaves {len(rows):,} of {len(given):,} rows to train on.")
    run = train_and_log(rows, seed)
    evaluation = run.evaluation
    click.echo(f"{evaluation.method}\n{evaluation.scope}\n")
    print_table(*evaluation.summary)
    if lacking := len(FEATURE_NAMES) - len(run.signals):
        warn(f"{lacking} signals are newer than a table and were left out; label it again to use them.")
    click.echo(f"\nModel {evaluation.bundle.version} is registered as {run.model_uri} (run {run.run_id}).")
    if output:
        click.echo(printable(f"Wrote it to {evaluation.bundle.save(output)}"))
