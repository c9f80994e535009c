"""`jsgate train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jsgate.cli.options.numbers import NumberRange, seed_option
from jsgate.cli.options.outputs import check_writable
from jsgate.cli.options.tables import (
    find_baseline,
    name_tables,
    print_evaluation,
    read_tables,
    tables_argument,
)
from jsgate.cli.terminal import printable, warn
from jsgate.errors import InputError
from jsgate.extras import needs_extra

if TYPE_CHECKING:
    from jsgate.datasets.labelling.tables import LabelledPage
    from jsgate.training.splits import Split


@click.command()
@tables_argument
@click.option("--with-reference", is_flag=True, help="Add the shipped reference table to TABLES.")
@click.option(
    "--weight",
    type=NumberRange(0, 1000, min_open=True),
    default=1.0,
    help="Count each page of TABLES as this many pages of the reference table.",
)
@click.option(
    "--split",
    type=click.Choice(["site", "page", "time"]),
    default="site",
    help="Test on other sites than those trained on. For a fixed set of sites, test on other pages, or hold out"
    " the latest pages with time.",
)
@click.option(
    "--holdout",
    type=NumberRange(0, 1, max_open=True),
    default=0.0,
    help="Keep this share out of training, for `evaluate` and `promote`. It is always the same sites or pages.",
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
    weight: float,
    split: "Split",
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
      jsgate train pages.parquet --with-reference --split page --weight 10 -o my-model
    """
    with needs_extra("train"):
        from jsgate.features.extract import FEATURE_NAMES
        from jsgate.model.bundle import SETTINGS_FILE
        from jsgate.training.evaluation.evaluator import fit_and_evaluate
        from jsgate.training.fitting import FOLDS, Trainer
        from jsgate.training.splits import TrainingSet
        from jsgate.training.tracking.runs import check_store, log_run, run_parameters

    if output and (output / SETTINGS_FILE).exists() and not overwrite:
        raise InputError(f"{output} already holds a model; pass --overwrite to replace it")
    if output:
        check_writable(output)
    reference = read_tables([]) if with_reference and tables else []
    if weight != 1 and not reference:
        raise InputError("--weight weighs TABLES against the reference table, so it needs both")
    data = given = TrainingSet(read_tables(tables), reference, weight, split)
    if holdout:
        data = given.hold_out(holdout)
        click.echo(f"--holdout leaves {_size(data.own)} of {_size(given.own)} to train on.")
        if len(data.own) == len(given.own):
            warn(f"--holdout {holdout:g} leaves out none of your pages.")
    examples = data.examples()
    if split == "site" and len({row.group for row in data.own}) < FOLDS:
        warn("your tables hold few sites. If you will crawl those same sites, pass --split page.")
    if lacking := len(set(FEATURE_NAMES).difference(examples.names)):
        warn(
            f"a table lacks {lacking} of this release's signals, so the model goes without; label it again to use them."
        )
    check_store()

    trainer = Trainer(examples, seed)
    evaluation = fit_and_evaluate(data, trainer, seed, find_baseline() if tables else None)
    print_evaluation(evaluation)
    click.echo()
    # The folder is written first, so that the model is not lost if MLflow fails.
    if output:
        click.echo(printable(f"Wrote it to {evaluation.model.save(output)}"))
    uri, run_id = log_run(evaluation, run_parameters(data, trainer), name_tables(tables))
    click.echo(f"Model {evaluation.model.bundle.version} is registered as {uri} (run {run_id}).")


def _size(rows: "Sequence[LabelledPage]") -> str:
    return f"{len(rows):,} rows (sites: {len({row.group for row in rows}):,})"
