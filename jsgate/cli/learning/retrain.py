"""`jsgate retrain`."""

from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jsgate.cli.options.tables import read_tables
from jsgate.cli.terminal import warn
from jsgate.errors import InputError
from jsgate.extras import needs_extra

if TYPE_CHECKING:
    from jsgate.training.retraining import Retraining


@click.command()
@click.argument("rows", envvar="JSGATE_SAVE_ROWS")
@click.option(
    "--table",
    "tables",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table from `jsgate label` to add to the reference data. Repeatable.",
)
def retrain(rows: str, tables: tuple[Path, ...]) -> None:
    """Train on saved renders, and promote a better model.

    ROWS is the folder or fsspec address that --save-rows wrote to, by default JSGATE_SAVE_ROWS. The new
    model is compared with the one in service on each site's later pages. The exit code is 0 whether or not
    it is promoted, and 1 only for a fault.

    \b
    Example:
      jsgate retrain rows/
    """
    with needs_extra("train"):
        from jsgate.training.tracking.promotion import sole_retraining

    with sole_retraining() as is_alone:
        click.echo(
            _retrain(rows, tables) if is_alone else "Another `jsgate retrain` is running; nothing to do."
        )


def _retrain(folder: str, tables: tuple[Path, ...]) -> str:
    """Retrain, and return the closing line, which says whether the champion changed and why."""
    with needs_extra("train"):
        from jsgate.files.training_rows import RowReader
        from jsgate.model.registry import CHAMPION_URI, champion_version
        from jsgate.training.retraining import LEAST_NEW_ROWS, Retraining, latest_rows
        from jsgate.training.tracking import promotion, runs

    reader = RowReader(folder)
    rows = latest_rows(reader)
    if damaged := reader.damaged:
        fault = f"{damaged.total():,} unreadable line(s), the most in {damaged.most_common(1)[0][0]}"
        if not rows:
            raise InputError(f"{folder} holds no training row, but {fault}")
        warn(f"passed over {fault}.")
    champion = champion_version()
    baseline, reference = promotion.model_in_service(champion), read_tables([])
    reference += read_tables(tables) if tables else []
    job = Retraining(rows, reference, baseline, floor=promotion.model_in_service(None))
    stays = f"Version {champion} stays champion" if champion else "The shipped model stays"
    click.echo(
        f"Read {len(rows):,} rows from {len({row.site for row in rows}):,} site(s). "
        f"{sum(row.label == 'render' for row in rows):,} needed JavaScript, and "
        f"{len(job.new):,} are new to {baseline.name}."
    )
    if len(job.new) < LEAST_NEW_ROWS:
        return f"{stays}: training waits for {LEAST_NEW_ROWS} new rows."
    attempt = sha256(f"{baseline.bundle.version} {job.data.examples().digest()}".encode()).hexdigest()
    runs.check_store()
    if earlier := runs.find_run("attempt", attempt):
        return f"{stays}: run {earlier} has already tried these rows."

    metrics = _report_contest(job)
    uri, run_id = runs.log_run(
        job.evaluation, runs.run_parameters(job.data, job.trainer), "the reference data", metrics
    )
    click.echo(f"Fitted again on every row, it is registered as {uri} (run {run_id}).")
    if champion_version() != champion:
        return "The champion changed during this run, so the alias is left alone."
    version, outcome = int(uri.rpartition("/")[2]), f"{stays}: {job.objection}."
    if not job.objection:
        promotion.make_champion(version)
        outcome = f"Version {version} is now {CHAMPION_URI}, since its gain is beyond chance."
    # The tag marks these rows as tried. It is set last, so that a run which is killed earlier will be repeated.
    runs.tag_run(run_id, {"attempt": attempt, "outcome": outcome})
    return outcome


def _report_contest(job: "Retraining") -> dict[str, float]:
    """Print how the two models did on the later pages, and return the same figures as MLflow metrics."""
    contest = job.contest
    before, after = contest.mistakes(contest.baseline), contest.mistakes(contest.challenger)
    for warning in job.baseline.mismatches(job.later):
        warn(warning)
    click.echo(
        f"Trained without the latest {len(job.later):,}, which include {job.audits:,} audit(s) and stand for "
        f"{contest.weights.sum():,.0f} pages of the crawl.\n"
        f"On those the new model misses {after[0]:,.0f} pages and wastes {after[1]:,.0f} renders; "
        f"{job.baseline.name} misses {before[0]:,.0f} and wastes {before[1]:,.0f} (p = {contest.p_value:.2g})."
    )
    names = ("later_missed", "later_wasted", "baseline_missed", "baseline_wasted", "p_value")
    return dict(zip(names, (*after, *before, contest.p_value), strict=True))
