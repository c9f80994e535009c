"""`jsgate read`."""

import json
import logging
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from jsgate.cli.options.browser import visit_options
from jsgate.cli.options.fetch import fetch_options
from jsgate.cli.options.gate import json_option
from jsgate.cli.terminal import printable, warn
from jsgate.decision import Failure
from jsgate.errors import JsgateError
from jsgate.features.html.urls import without_login
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.settings import FetchSettings

if TYPE_CHECKING:
    from jsgate.serving.reader import Reader, ReadPage

# The characters that could control a terminal or garble a line: control codes other than tab and line feed, line
# separators, direction overrides and lone surrogates. `printable` is too strict here, because it would also escape
# the spaces and joiners that many languages are written with.
_DRIVES_TERMINAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@json_option
@click.option(
    "--render/--no-render", default=None, help="Render every page, or none of them.  [default: as needed]"
)
@visit_options
@fetch_options
def read(
    urls: tuple[str, ...], as_json: bool, render: bool | None, fetch_settings: FetchSettings, **options: Any
) -> None:
    """Print pages as Markdown, with a browser only if needed.

    The exit code is 1 if any page lacks its content, as after a failed fetch, an error status, a wall or a
    failed render. With several URLs, nothing is printed until all have been read.

    \b
    Example:
      jsgate read https://example.com/
      jsgate read https://example.com/a https://example.com/b --json > pages.jsonl
    """
    from jsgate.serving.reader import Reader

    if click.get_current_context().get_parameter_source("audit_share") == ParameterSource.DEFAULT:
        del options["audit_share"]  # The reader's own default depends on the other options.
    options |= {each.name: getattr(fetch_settings, each.name) for each in fields(fetch_settings)}
    logging.basicConfig(format="Warning: %(message)s")
    missed: dict[str, str] = {}
    # The reader is closed before the pool, since that ends the reads for which the pool's threads are waiting.
    with (
        ThreadPoolExecutor(fetch_settings.concurrency) as threads,
        Reader(allow_private=True, **options) as reader,
    ):
        try_read = partial(_try_read, reader, render)
        pages = dict(zip(unique := dict.fromkeys(urls), threads.map(try_read, unique), strict=True))
        # Later pages may show that earlier ones needed a render, so nothing is printed until those are read again.
        while len(pages) > 1 and (again := reader.look_again()):
            for url, page in zip(again, threads.map(try_read, again), strict=True):
                if not isinstance(page, Failure) and page.rendered:
                    pages[url] = page
                elif problem := _problem(page):
                    missed[url] = f"it was due a second look, which failed: {problem}"
    problems = [missed.get(url) or _problem(pages[url]) for url in urls]
    for url, problem in zip(urls, problems, strict=True):
        _print(without_login(url), pages[url], problem, as_json=as_json, is_alone=len(urls) == 1)
    if any(problems):
        sys.exit(1)


def _print(
    url: str, page: "ReadPage | Failure", problem: str | None, *, as_json: bool, is_alone: bool
) -> None:
    if as_json:
        _write(json.dumps({"url": url, **page.to_dict(), "error": problem}, ensure_ascii=False))
    elif not isinstance(page, Failure) and page.markdown:
        _write(page.markdown if is_alone else f"<!-- {url.replace('>', '%3E')} -->\n\n{page.markdown}\n")
    if problem or isinstance(page, Failure):
        click.echo(printable(f"Error: {url}: {problem}"), err=True)
    elif page.partial:
        warn(f"{url} holds more than is given ({page.partial})")
    elif not page.markdown:
        warn(f"{url} has no main content")


def _try_read(reader: "Reader", render: bool | None, url: str) -> "ReadPage | Failure":
    try:
        return reader.read(url, render=render)
    except JsgateError as error:
        return Failure.of(error)


def _problem(page: "ReadPage | Failure") -> str | None:
    if isinstance(page, Failure):
        return page.error
    decision = page.decision
    if decision.action not in ("static", "render") and not page.text:
        return f"{decision.action} ({': '.join(filter(None, (decision.reason, decision.detail)))})"
    if page.not_rendered:
        advice = "; try again later" if is_passing(page.not_rendered) else ""
        return f"it needs a render and got none ({page.not_rendered}){advice}"
    if page.partial == "deadline":
        return "its data had not arrived by the deadline; try again later, or raise --render-timeout"
    # An error status is no problem if the page rendered, because many apps are served with one.
    return f"status {page.status}" if page.status >= 400 and not page.rendered else None


def _write(text: str) -> None:
    """Print text safely. Escapes are written as JSON writes them, so a line of JSON keeps its meaning."""
    escaped = _DRIVES_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    click.echo(escaped.encode())
