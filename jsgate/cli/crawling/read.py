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

from jsgate.cli.options.browser import browser_option, browsers_option, load_option, render_timeout_option
from jsgate.cli.options.fetch import fetch_options
from jsgate.cli.options.gate import json_option, model_option, require_option, tradeoff_options
from jsgate.cli.options.memory import default_memory_options
from jsgate.cli.terminal import printable, warn
from jsgate.decision import Failure
from jsgate.errors import JsgateError
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.settings import FetchSettings

if TYPE_CHECKING:
    from jsgate.serving.reader import Reader, ReadPage

# Controls but tab and line feed, what breaks or reverses a line, and halves of a character. `printable` would also
# spell out the spaces and joiners that many languages are written with.
_DRIVES_TERMINAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@json_option
@click.option("--render/--no-render", default=None, help="Render every page, or none.  [default: as needed]")
@require_option
@model_option
@tradeoff_options
@default_memory_options
@browser_option
@browsers_option
@load_option
@render_timeout_option
@fetch_options
def read(
    urls: tuple[str, ...], as_json: bool, render: bool | None, fetch_settings: FetchSettings, **options: Any
) -> None:
    """Print pages as Markdown, with a browser only if needed.

    The exit code is 1 if any page gives no content: a failed fetch, an error status, a wall or a file.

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
    failed = False
    # The reader closes first, which ends the reads that the threads wait for.
    with ThreadPoolExecutor(fetch_settings.concurrency) as threads, Reader(**options) as reader:
        for url, page in zip(urls, threads.map(partial(_try_read, reader, render), urls), strict=True):
            problem = page.error if isinstance(page, Failure) else _problem(page)
            if as_json:
                _write(json.dumps({"url": url, **page.to_dict(), "error": problem}, ensure_ascii=False))
            elif not isinstance(page, Failure) and page.markdown:
                _write(f"<!-- {url} -->\n\n{page.markdown}\n" if len(urls) > 1 else page.markdown)
            if problem:
                failed = True
                click.echo(printable(f"Error: {url}: {problem}"), err=True)
            elif not isinstance(page, Failure) and page.not_rendered:
                warn(f"{url} needs a browser, and is given without one ({page.not_rendered})")
            elif not isinstance(page, Failure) and not page.markdown:
                warn(f"{url} has no main content")
    if failed:
        sys.exit(1)


def _try_read(reader: "Reader", render: bool | None, url: str) -> "ReadPage | Failure":
    try:
        return reader.read(url, render=render)
    except JsgateError as error:
        return Failure.of(error)


def _problem(page: "ReadPage") -> str | None:
    decision = page.decision
    if decision.action not in ("static", "render"):
        return f"{decision.action} ({': '.join(filter(None, (decision.reason, decision.detail)))})"
    if page.not_rendered and is_passing(page.not_rendered):
        return f"its render failed ({page.not_rendered}); try again later"
    if page.not_rendered == "http_status" and not page.markdown:
        return "its scripts lead to an error page"
    # Apps are served with an error status too.
    return f"status {page.status}" if page.status >= 400 and not page.rendered else None


def _write(text: str) -> None:
    """An escape is spelt as in JSON, so a line of JSON keeps its meaning."""
    escaped = _DRIVES_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    click.echo(escaped.encode())
