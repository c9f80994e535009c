"""`jsgate promote`."""

from pathlib import Path

import click

from jsgate.cli.table_options import read_tables, tables_argument
from jsgate.cli.terminal import print_table, warn
from jsgate.extras import needs_extra


@click.command()
@tables_argument
@click.option("--candidate", type=click.IntRange(1), help="The registered version.  [default: the newest]")
def promote(tables: tuple[Path, ...], candidate: int | None) -> None:
    """Make a registered model the champion, unless it is worse.

    It is compared with the champion on the sites in TABLES (or the reference table) that neither was
    trained on. The exit code is 1 when the alias stays where it was.

    \b
    Example:
      jsgate promote fresh-sites.parquet
    """
    with needs_extra("train"):
        from jsgate.model.registry import CHAMPION_URI
        from jsgate.training.promotion import promote
        from jsgate.training.scores import MEANINGS

    result = promote(read_tables(tables), candidate)
    if result.scores:
        click.echo(f"On {result.sites:,} sites that neither was trained on:")
        print_table(
            ("metric", f"champion (version {result.champion})", f"candidate (version {result.candidate})"),
            ((MEANINGS[name], f"{old:.4f}", f"{new:.4f}") for name, (old, new) in result.scores.items()),
        )
    if result.lacking:
        warn(f"a table lacks {result.lacking} of the models' signals; label it again for a fair comparison.")
    if not result.promoted:
        raise click.ClickException(
            f"version {result.candidate} is worse, so version {result.champion} stays champion"
        )
    click.echo(f"Version {result.candidate} is the champion: {CHAMPION_URI}")
