"""`jsgate crawl`: crawl sites, rendering only the pages that need it."""

import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from jsgate.cli.options.browser import visit_options
from jsgate.cli.options.config_file import config_option
from jsgate.cli.options.fetch import column_option, fetch_options
from jsgate.cli.options.numbers import SHARE
from jsgate.cli.terminal import print_table, progress, warn
from jsgate.serving.crawl.scope import HTML_TYPES, Rules
from jsgate.serving.crawl.summary import CrawlSummary
from jsgate.web.browser.launch import find_browser
from jsgate.web.fetch.settings import FetchSettings

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_MOST_PATTERNS = 15


def _seconds(_context: click.Context, _param: click.Parameter, age: str | None) -> float | None:
    if age is None:
        return None
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", age.strip().lower())):
        raise click.BadParameter(f"{age!r} is not an age; write 90s, 30m, 12h or 7d, for example")
    return float(match[1]) * _SECONDS[match[2]]


def _list(flag: str, metavar: str, text: str, **more: Any) -> Callable[..., Any]:
    return click.option(flag, metavar=metavar, multiple=True, help=f"{text} Repeatable.", **more)


def _limit(flag: str, text: str) -> Callable[..., Any]:
    return click.option(flag, metavar="N", type=click.IntRange(0), help=text)


@click.command()
@click.argument("urls", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for the crawl's files.",
)
@config_option
@click.option("--overwrite", is_flag=True, help="Delete the folder's crawl and start afresh.")
@click.option(
    "--revisit-after",
    metavar="AGE",
    callback=_seconds,
    help="Fetch again the pages last checked this long ago, such as 12h or 7d. 0 fetches all.",
)
@_limit("--max-pages", "Stop when the folder holds this many pages, from all runs together.")
@_limit("--max-renders", "Render at most this many pages in all, and keep the rest static.")
@_limit("--max-depth", "Follow at most this many links from a start URL.")
@_limit("--max-dir-depth", "Skip URLs under more folders than this; /a/b/c.html has 2.")
@click.option(
    "--max-failed",
    metavar="SHARE",
    type=SHARE,
    default=0.0,
    help="Exit with 1 if more than this share of the requested URLs failed.",
)
@click.option("--sitemaps/--no-sitemaps", default=True, help="Also crawl the pages that sitemaps list.")
@click.option(
    "--robots-tags/--no-robots-tags",
    default=None,
    help="Obey nofollow and record noindex, in robots tags and X-Robots-Tag headers.  [default: as --robots]",
)
@_list("--allow-site", "SITE", "Also crawl this site and its subdomains. '*' allows every site.")
@_list("--deny-site", "SITE", "Never crawl this site, whatever else allows it.")
@_list("--high-priority", "SITE", "Crawl this site first.")
@_list("--low-priority", "SITE", "Crawl this site last.")
@_list("--include", "REGEX", "Follow only the links whose URL contains a match.")
@_list("--exclude", "REGEX", "Follow no link whose URL contains a match.")
@_list(
    "--content-type", "TYPE", "Keep only these types, such as application/pdf or text/*.", default=HTML_TYPES
)
@_list("--drop-word", "WORD", "Drop a page that has this whole word or phrase, and follow none of its links.")
@visit_options
@column_option
@fetch_options
def crawl(
    urls: tuple[str, ...],
    output: Path,
    overwrite: bool,
    max_failed: float,
    workers: int,
    load: tuple[str, ...],
    browser: str | None,
    column: str | None,
    fetch_settings: FetchSettings,
    **options: Any,
) -> None:
    """Crawl sites, rendering only the pages that need it.

    URLS are start URLs, or files that list them. The crawl stays on their sites, and writes each page to
    pages.jsonl and to a WARC file. Run the command again to resume.

    \b
    Example:
      jsgate crawl https://example.com/ -o crawl --max-pages 500 --max-renders 100
    """
    from jsgate.serving.crawl.folder import LOG, PAGES
    from jsgate.serving.crawl.runner import run_crawl, start_urls
    from jsgate.serving.crawl.visits import CrawlJob
    from jsgate.visit.settings import GateSettings
    from jsgate.web.rendering import RenderSettings

    if options["robots_tags"] is None:
        options["robots_tags"] = fetch_settings.obey_robots
    rules = Rules(**{field.name: options.pop(field.name) for field in fields(Rules)})
    gate = GateSettings(**options)
    rendering = RenderSettings(
        find_browser(browser), gate.render_timeout, load=frozenset(load), expand=gate.expand
    )
    job = CrawlJob(rules, gate, fetch_settings, rendering, workers)
    with progress("Crawling") as advance:
        starts = start_urls(urls, column, warn)
        summary = run_crawl(starts, output, job, overwrite=overwrite, advance=advance, warn=warn)

    _print_summary(summary, output / PAGES)
    if summary.nofollow:
        click.echo(
            f"Pages that say nofollow: {summary.nofollow:,}. --no-robots-tags follows their links too."
        )
    if left := summary.count("excluded", "behind_duplicates"):
        warn(f"a site gave one page at ever more addresses, so {left:,} of them were left for the next run")
    if (output / LOG).stat().st_size:
        click.echo(f"What went wrong is in {output / LOG}.")
    failures = f"{summary.failed:,} of {summary.requested:,} URLs failed; run the command again to retry them"
    if without := summary.count("failed", "no_browser"):
        failures += f". {without:,} of them need a browser, which this run did not have"
    if not summary.pages:
        raise click.ClickException("no page was kept" + (f": {failures}" if summary.failed else ""))
    if summary.failed > max_failed * summary.requested:
        raise click.ClickException(failures)
    if summary.failed:
        warn(failures)


def _print_summary(summary: CrawlSummary, pages: Path) -> None:
    print_table(("status", "reason", "URLs"), summary.statuses)
    if summary.put_last:
        click.echo()
        print_table(
            ("put last, for giving nothing new", "URLs", "not fetched"), summary.put_last[:_MOST_PATTERNS]
        )
        if others := summary.put_last[_MOST_PATTERNS:]:
            click.echo(f"And {len(others):,} smaller patterns.")
    if summary.rendered:
        click.echo()
        rows = [(reason, count, round(words), links) for reason, count, words, links in summary.renders]
        print_table(("rendered for", "pages", "words gained", "links gained"), rows)
    if summary.engines:
        click.echo()
        print_table(("engine", "pages run"), summary.engines)
    click.echo(
        f"\n{pages}: rendered {summary.rendered:,} of {summary.pages:,} pages,"
        f" which gained {summary.new_words:,.0f} of the {summary.words:,.0f} words"
        f" and {summary.new_links:,.0f} of the {summary.links:,.0f} links."
    )
