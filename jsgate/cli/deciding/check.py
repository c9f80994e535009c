"""`jsgate check`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from jsgate.cli.options.fetch import fetch_options
from jsgate.cli.options.gate import (
    explain_option,
    json_option,
    model_option,
    require_option,
    tradeoff_options,
)
from jsgate.cli.terminal import printable
from jsgate.decision import Failure
from jsgate.errors import JsgateError
from jsgate.files.results import JsonLinesWriter, ResultRow
from jsgate.web.fetch.settings import FetchSettings

if TYPE_CHECKING:
    from jsgate.serving.batch.loading import Loaded

_COLOURS = {"render": "yellow", "static": "green", "blocked": "red", "error": "red"}


@click.command()
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@json_option
@explain_option
@require_option
@click.option("--dom", is_flag=True, help="Print the document as the parser repaired it, not a decision.")
@model_option
@tradeoff_options
@fetch_options
def check(
    targets: tuple[str, ...],
    as_json: bool,
    dom: bool,
    model: str | None,
    fetch_settings: FetchSettings,
    **gate_settings: Any,
) -> None:
    """Say whether pages need JavaScript.

    A TARGET is a URL, an HTML file, or - for standard input. A bare example.com/page is a URL unless a file
    or folder has that name. The exit code is 1 if any target fails.

    \b
    Example:
      jsgate check https://example.com/ saved-page.html --explain
      curl -s https://example.com/ | jsgate check - --require "main h1" --json
    """
    from jsgate.model.registry import load_bundle
    from jsgate.serving.batch.scorer import Scorer
    from jsgate.serving.check import load_targets

    if dom and as_json:
        raise click.UsageError("--dom prints HTML, so it cannot go with --json")
    if targets.count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    pages = load_targets(targets, fetch_settings)
    if dom:
        failed = sum(not _print_document(page) for page in pages)
    else:
        scorer = Scorer(load_bundle(model), **gate_settings)
        rows = list(scorer.within_budget([scorer.score(page) for page in pages]))
        if as_json:
            JsonLinesWriter(sys.stdout.buffer).write(rows)
        else:
            for row in rows:
                _print_row(row)
        failed = sum(row["error"] is not None for row in rows)
    if failed:
        sys.exit(1)


def _print_row(row: ResultRow) -> None:
    action = row["action"] or "error"
    click.echo(f"{click.style(f'{action:8}', fg=_COLOURS.get(action), bold=True)}  {printable(row['url'])}")
    reason = ": ".join(filter(None, (row["reason"], row["error"] or row["detail"])))
    notes = [
        reason if row["error"] else f"{reason} (probability {row['probability']:.2f})",
        row["redirect_to"] and f"leads to {row['redirect_to']}",
        row["final_url"] not in (None, row["url"]) and f"fetched as {row['final_url']}",
        row["status"] not in (None, 200) and f"status {row['status']}",
        row["truncated"] and "the page was cut short, which can make it look like a shell",
        row["frameworks"] and f"built with {', '.join(row['frameworks'])}",
        *(f"- {line}" for line in row["explanation"] or ()),
    ]
    for note in filter(None, notes):
        click.echo(f"{'':10}{printable(str(note))}")


def _print_document(loaded: "Loaded") -> bool:
    from jsgate.features.html.document import parse_page

    try:
        if isinstance(loaded.page, Failure):
            raise JsgateError(loaded.page.error)
        html = parse_page(loaded.page.html, loaded.page.content_type).html or ""
    except JsgateError as error:
        click.echo(printable(f"Error: {loaded.url}: {error}"), err=True)
        return False
    # Control characters are written as character references, which are valid HTML and harmless in a terminal.
    click.echo(
        "".join(char if char.isprintable() or char in "\n\t" else f"&#x{ord(char):x};" for char in html)
    )
    return True
