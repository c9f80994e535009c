"""The options of the commands that start a browser."""

import click

from jsgate.datasets.browser import SETTLE_TIMEOUT

browser_option = click.option(
    "--browser",
    metavar="PROGRAM",
    help="The Chromium to render with.  [default: JSGATE_BROWSER, then PATH, then Playwright's own]",
)
render_timeout_option = click.option(
    "--render-timeout",
    type=click.FloatRange(0, min_open=True),
    default=SETTLE_TIMEOUT,
    help="Seconds that a page gets to settle before it is read as it stands.",
)
