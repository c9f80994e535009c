"""`jsgate collect`: fetch and render URLs into WARC."""

import asyncio
from pathlib import Path

import click

from jsgate.cli.options.browser import browser_options
from jsgate.cli.options.fetch import column_option, fetch_options
from jsgate.cli.terminal import print_table, progress
from jsgate.errors import InputError
from jsgate.extras import needs_extra
from jsgate.web.browser.launch import find_browser
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderSettings


@click.command()
@click.argument("urls")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for the captures.",
)
@click.option("--overwrite", is_flag=True, help="Delete the folder's captures and start afresh.")
@click.option(
    "--screenshots",
    is_flag=True,
    help="Also store screenshots with and without JavaScript. They show images only with --load images.",
)
@browser_options
@column_option
@fetch_options
def collect(
    urls: str,
    output: Path,
    overwrite: bool,
    screenshots: bool,
    workers: int,
    render_timeout: float,
    load: tuple[str, ...],
    browser: str | None,
    column: str | None,
    fetch_settings: FetchSettings,
) -> None:
    """Fetch and render each URL, and store both copies as WARC.

    URLS is a file that lists URLs, or - for standard input. Run the command again to resume. The URLs that
    failed are listed in failures.jsonl, which you can collect again into another folder.

    \b
    Example:
      jsgate collect sample.csv -o captures --screenshots
    """
    with needs_extra("collect"):
        import playwright  # noqa: F401  (Without it, the first render would advise the light engine.)

        from jsgate.datasets.labelling.collecting import (
            CAPTURES_FILE,
            FAILURES_FILE,
            Collection,
            check_browser,
        )
        from jsgate.web.fetch.remote_lists import read_list

    # A bad browser or an empty list must stop the command before --overwrite deletes anything.
    rendering = RenderSettings(find_browser(browser), render_timeout, screenshots, frozenset(load))
    if not (listed := list(read_list(urls, column, fetch_settings))):
        raise InputError(f"{urls} holds no URL")
    if overwrite:
        asyncio.run(check_browser(fetch_settings, rendering))

    with Collection(output, overwrite=overwrite) as collection:
        tally = collection.tally
        missing = collection.missing(listed)
        if stored := tally.rendered + tally.failures.total():
            click.echo(f"Resuming: {stored} stored, {len(missing)} to go.", err=True)
        with progress("Collecting", len(missing)) as advance:
            asyncio.run(
                collection.collect(missing, fetch_settings, rendering, workers=workers, advance=advance)
            )

    click.echo(f"{output / CAPTURES_FILE}: {tally.rendered} rendered, {tally.failures.total()} failed.")
    if tally.unsettled:
        click.echo(f"{tally.unsettled} had not settled when they were read; see --render-timeout.")
    if tally.failures:
        print_table(("cause", "pages"), tally.failures.most_common())
        click.echo(f"The failed URLs are in {output / FAILURES_FILE}.")
    if passing := sum(count for cause, count in tally.failures.items() if is_passing(cause)):
        click.echo(f"{passing} of them may pass; run the same command again to retry those.")
    if not tally.rendered:
        raise click.ClickException("no page was rendered")
