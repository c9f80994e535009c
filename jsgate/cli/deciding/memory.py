"""`jsgate memory`."""

import json
from pathlib import Path

import click

from jsgate.cli.options.gate import json_option
from jsgate.extras import needs_extra
from jsgate.memory import MemoryReport, SiteMemory
from jsgate.memory.scores import PAGES_FOR_DRIFT
from jsgate.memory.store import is_address


@click.command()
@click.argument("place", metavar="FILE_OR_ADDRESS")
@click.option(
    "--copy-to",
    metavar="ADDRESS",
    help="First copy the file's memory into the Valkey or Redis server at this address.",
)
@json_option
def memory(place: str, copy_to: str | None, as_json: bool) -> None:
    """Show missed pages, wasted renders and drift.

    FILE_OR_ADDRESS is a site memory, as given to `--memory`. The missed pages are estimated from audits,
    which are renders of static pages drawn at random. Drift says how unlike the training pages yours are.

    \b
    Example:
      jsgate memory memory.db
      jsgate memory memory.db --copy-to valkey://localhost
    """
    if not is_address(place):
        click.Path(exists=True, dir_okay=False).convert(place, None, None)
    elif copy_to is not None:
        raise click.UsageError("--copy-to copies a file, not an address")
    if copy_to is not None:
        with needs_extra("valkey"):
            from jsgate.memory.valkey.copying import copy_file
        sites, pages = copy_file(Path(place), copy_to)
        click.echo(f"Copied {sites:,} site(s) and {pages:,} page(s).", err=True)
    with SiteMemory(copy_to or place) as site_memory:
        report = site_memory.report()
    if as_json:
        click.echo(json.dumps(report.to_dict()))
        return
    lines = {
        "Renders observed": f"{report.observations:,}",
        "Gained nothing": "unknown"
        if report.wasted_share is None
        else f"{report.wasted_share:.1%} of recent renders",
        "Pages left static": f"{report.static_pages:,}",
        "Checks": f"{report.checks:,}",
        "Audits": f"{report.audits:,} asked for, {report.audits_answered:,} answered, "
        f"{report.audits_needing_js:,} needed JavaScript",
        "Missed pages": _missed(report),
        "Missed lately": report.recent_missed_share is not None and f"{report.recent_missed_share:.1%}",
        "Found later": report.found_later and f"{report.found_later:,}, by a second look",
        "Score drift": f"unknown; it needs {PAGES_FOR_DRIFT} pages, and a model that records its training scores"
        if report.drift is None
        else f"{report.drift:.2f} (0 is like the model's training pages, 1 is wholly unlike)",
    }
    for name, value in lines.items():
        if value:
            click.echo(f"{name + ':':<19}{value}")


def _missed(report: MemoryReport) -> str:
    if not report.static_pages and report.audits:
        return "none, since every page was rendered"
    if report.missed_pages is None:
        return "unknown until a randomly drawn audit is answered"
    return (
        f"about {report.missed_pages:,}, or {report.missed_share:.1%} of those left static "
        f"(95% interval {report.missed_share_low:.1%} to {report.missed_share_high:.1%})"
    )
