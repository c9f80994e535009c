"""`jsgate evaluate`."""

from pathlib import Path

import click

from jsgate.cli.gate_options import model_option
from jsgate.cli.number_options import seed_option
from jsgate.cli.outputs import check_output, overwrite_option
from jsgate.cli.table_options import read_tables, tables_argument
from jsgate.cli.terminal import print_table, printable
from jsgate.extras import needs_extra


@click.command()
@tables_argument
@model_option
@seed_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="evaluation.html",
    help="The HTML report.",
)
@overwrite_option
def evaluate(tables: tuple[Path, ...], model: str | None, seed: int, output: Path, overwrite: bool) -> None:
    """Score a model on unseen sites, and write an HTML report.

    With no TABLES, the shipped reference table is used. If the model was trained on every site in them,
    its recipe is cross-validated instead.

    \b
    Example:
      jsgate evaluate pages.parquet --model my-model -o report.html
    """
    with needs_extra("train"):
        from jsgate.model.registry import load_bundle
        from jsgate.training.evaluation import evaluate

    check_output(output, tables, overwrite=overwrite)
    evaluation = evaluate(load_bundle(model), read_tables(tables), seed)
    click.echo(f"{evaluation.method}\n{evaluation.scope}\n")
    print_table(*evaluation.summary)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(evaluation.report(), "utf-8")
    click.echo(printable(f"\nWrote {output}", keep_lines=True))
