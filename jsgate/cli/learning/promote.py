"""`jsgate promote`."""

from pathlib import Path

import click

from jsgate.cli.options.tables import print_comparison, read_tables, split_option, tables_argument
from jsgate.cli.terminal import warn
from jsgate.errors import InputError, ModelError
from jsgate.extras import needs_extra


@click.command()
@tables_argument
@click.option(
    "--candidate", type=click.IntRange(1), help="The version in MLflow to promote.  [default: the newest]"
)
@split_option
@click.option(
    "--force", is_flag=True, help="Promote it even if it is worse, or the pages are too few to tell."
)
def promote(tables: tuple[Path, ...], candidate: int | None, split: str | None, force: bool) -> None:
    """Make a registered model the champion, unless it is worse.

    The model is compared with the champion, or with the shipped model if there is none yet. The pages come
    from TABLES, or else from the reference table. The exit code is 1 if the model is not promoted.

    \b
    Example:
      jsgate promote pages.parquet
    """
    with needs_extra("train"):
        from jsgate.model.registry import CHAMPION_URI, champion_version
        from jsgate.training.evaluation.trials import LEAST_TO_PROMOTE, compare
        from jsgate.training.tracking import promotion

    rows = read_tables(tables)
    candidate = candidate or promotion.newest_version()
    model, champion = promotion.load_version(candidate), champion_version()
    objection = None
    try:
        baseline = promotion.model_in_service(champion)
        if baseline.bundle.version != model.bundle.version:
            comparison = compare(model, baseline, rows, split)
            for warning in (*model.mismatches(comparison.trial.examples.rows), *comparison.warnings):
                warn(warning)
            click.echo(f"{comparison.trial.method}\n{comparison.scope}\n")
            print_comparison(comparison)
            if not comparison.is_possible:
                # A table from an older release lacks the shipped model's signals. Its owner may still make a first
                # champion.
                objection = (
                    f"version {candidate} cannot be compared with {baseline.name}" if champion else None
                )
            elif scarce := comparison.scarce_label:
                objection = (
                    f"too few pages to tell: {scarce[1]} in the comparison are labelled {scarce[0]}, "
                    f"and {LEAST_TO_PROMOTE} are needed"
                )
            elif comparison.is_worse:
                objection = f"version {candidate} is worse than {baseline.name}"
    except (InputError, ModelError) as error:
        objection = f"cannot compare version {candidate} with the model in service: {error}"
    if objection and not force:
        holder = f"Version {champion} stays champion" if champion else "There is still no champion"
        raise InputError(f"{objection}. {holder}; --force promotes it anyway")
    if objection:
        warn(f"{objection}. It is promoted because of --force.")
    promotion.make_champion(candidate)
    click.echo(f"Version {candidate} is the champion: {CHAMPION_URI}")
