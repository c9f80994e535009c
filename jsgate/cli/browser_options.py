"""The options of the commands that start a browser."""

import click

browser_option = click.option(
    "--browser",
    metavar="PROGRAM",
    help="The Chromium to render with.  [default: JSGATE_BROWSER, then PATH, then Playwright's own]",
)
