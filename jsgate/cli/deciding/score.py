"""`jsgate score`."""

import json
from typing import Any

import click

from jsgate.cli.options.fetch import column_option, fetch_options
from jsgate.cli.options.gate import explain_option, model_option, require_option, tradeoff_options
from jsgate.cli.options.numbers import processes_option
from jsgate.cli.options.outputs import check_writable
from jsgate.cli.terminal import print_table, printable, progress, warn
from jsgate.web.fetch.settings import FetchSettings


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="The result, named .jsonl, .csv or .parquet."
)
@click.option("--overwrite", is_flag=True, help="Replace a finished result, or a different unfinished job.")
@click.option("--report", metavar="FILE", help="Also write the summary as an HTML page.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@processes_option
@click.option("--scheduler", metavar="ADDRESS", help="Score on the Dask cluster with this scheduler.")
@column_option
@explain_option
@require_option
@model_option
@tradeoff_options
@fetch_options
def score(
    inputs: tuple[str, ...],
    output: str,
    overwrite: bool,
    report: str | None,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
    column: str | None,
    model: str | None,
    fetch_settings: FetchSettings,
    **gate_settings: Any,
) -> None:
    """Decide many pages, and write a row for each.

    An INPUT is a URL list (- for standard input), a WARC or ARC file, an HTML file or a folder, given
    as a path or an fsspec URL. If the job is stopped, the same command resumes it.

    \b
    Example:
      jsgate score urls.txt -o decisions.csv
      jsgate score crawl/ -o decisions.parquet --budget 0.1 --report summary.html
    """
    from jsgate.model.registry import load_bundle
    from jsgate.processes import available_cores
    from jsgate.serving.batch.destination import Destination
    from jsgate.serving.batch.job import ScoreJob
    from jsgate.serving.batch.scorer import Scorer

    if workers and scheduler:
        raise click.UsageError(
            "--workers is for this machine; with --scheduler the cluster sets their number"
        )
    result, page = Destination(output), Destination(report) if report else None
    for destination in (result, page):
        if destination and destination.local_path:
            check_writable(destination.local_path)
    summary = ScoreJob(
        inputs,
        result,
        Scorer(load_bundle(model), **gate_settings),
        fetch_settings,
        column=column,
        report=page,
        overwrite=overwrite,
        workers=workers or available_cores(),
        scheduler=scheduler,
    ).run(progress)
    for warning in summary.warnings:
        warn(warning)
    if as_json:
        click.echo(json.dumps(summary.to_dict()))
        return
    for table in summary.tables().values():
        print_table(*table)
        click.echo()
    resumed = f" ({summary.resumed:,} from an earlier run)" if summary.resumed else ""
    click.echo("\n".join([f"Rows in {printable(output)}: {summary.rows:,}{resumed}.", *summary.sentences()]))
