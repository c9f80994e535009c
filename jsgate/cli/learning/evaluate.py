"""`jsgate evaluate`."""

from pathlib import Path

import click

from jsgate.cli.options.gate import model_option
from jsgate.cli.options.numbers import seed_option
from jsgate.cli.options.outputs import check_output, overwrite_option
from jsgate.cli.options.tables import (
    find_baseline,
    name_tables,
    print_evaluation,
    read_tables,
    split_option,
    tables_argument,
)
from jsgate.cli.terminal import printable
from jsgate.extras import needs_extra


@click.command()
@tables_argument
@model_option
@click.option(
    "--against",
    metavar="MODEL",
    help="Compare it with this model.  [default: the champion, or else the shipped model]",
)
@split_option
@seed_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="evaluation.html",
    help="The HTML report.",
)
@overwrite_option
def evaluate(
    tables: tuple[Path, ...],
    model: str | None,
    against: str | None,
    split: str | None,
    seed: int,
    output: Path,
    overwrite: bool,
) -> None:
    """Score a model on unseen pages, and write an HTML report.

    With no TABLES, the shipped reference table is used. Pages that the model was trained on are left out
    or, if too few others remain, scored by its cross-validation.

    \b
    Example:
      jsgate evaluate pages.parquet --model my-model -o report.html
    """
    with needs_extra("train"):
        from jsgate.training.evaluation.evaluator import evaluate
        from jsgate.training.evaluation.report import evaluation_report, report_sections
        from jsgate.training.trained_model import TrainedModel

    check_output(output, tables, overwrite=overwrite)
    scored, baseline = TrainedModel.load(model), None
    if against:
        baseline = TrainedModel.load(against)
    elif model:
        baseline = find_baseline()
        if baseline.bundle.version == scored.bundle.version:
            baseline = TrainedModel.load(None)
    evaluation = evaluate(scored, read_tables(tables), seed, split, baseline)
    print_evaluation(evaluation)
    report = evaluation_report(evaluation, report_sections(evaluation), name_tables(tables))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(report, "utf-8", "replace")
    click.echo(printable(f"\nWrote {output}", keep_lines=True))
