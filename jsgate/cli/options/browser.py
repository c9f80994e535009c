"""The options of the commands that start a browser."""

import click

from jsgate.cli.options.numbers import NumberRange
from jsgate.web.browser.launch import SETTLE_TIMEOUT, SKIPPED

browser_option = click.option(
    "--browser",
    metavar="PROGRAM",
    help="The Chromium to render with.  [default: JSGATE_BROWSER, then PATH, then Playwright's own]",
)
browsers_option = click.option(
    "--workers", type=click.IntRange(1), default=4, help="Browsers at work, one page each."
)
load_option = click.option(
    "--load",
    type=click.Choice(SKIPPED),
    multiple=True,
    help="Let the browser load these, which it skips otherwise. Repeatable.",
)
render_timeout_option = click.option(
    "--render-timeout",
    type=NumberRange(0, min_open=True),
    default=SETTLE_TIMEOUT,
    help="Seconds that a page gets to settle before it is read as it stands.",
)
