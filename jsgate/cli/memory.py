"""`jsgate memory`."""

import json

import click

from jsgate.cli.gate_options import json_option
from jsgate.memory.site_memory import SiteMemory


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@json_option
def memory(file: str, as_json: bool) -> None:
    """Estimate how many pages the gate missed.

    FILE is a site memory, as `--memory` keeps it. The estimate comes from its audits.

    \b
    Example:
      jsgate memory memory.db
    """
    with SiteMemory(file) as site_memory:
        report = site_memory.report()
    if as_json:
        click.echo(json.dumps(report.to_dict()))
        return
    click.echo(f"Renders observed:  {report.observations:,}")
    click.echo(f"Pages left static: {report.static_pages:,}")
    click.echo(
        f"Audits:            {report.audits:,} asked for, {report.audits_answered:,} answered, "
        f"{report.audits_needing_js:,} needed JavaScript"
    )
    if not report.static_pages and report.audits:
        click.echo("Missed pages:      none, since every page was rendered")
    elif report.missed_pages is None:
        click.echo("Missed pages:      unknown until a randomly drawn audit is answered")
    else:
        click.echo(
            f"Missed pages:      about {report.missed_pages:,}, or {report.missed_share:.1%} of those left "
            f"static (95% interval {report.missed_share_low:.1%} to {report.missed_share_high:.1%})"
        )
