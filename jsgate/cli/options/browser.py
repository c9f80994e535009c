"""The options of the commands that render pages."""

import click

from jsgate.cli.options.gate import model_option, require_option, together, tradeoff_options
from jsgate.cli.options.memory import default_memory_options
from jsgate.cli.options.numbers import NumberRange
from jsgate.visit import ENGINE_CHOICES
from jsgate.web.rendering import SETTLE_TIMEOUT, SKIPPED

browser_options = together(
    click.option(
        "--browser",
        metavar="PROGRAM|URL",
        help="The Chromium to render with, or the ws:// or http:// endpoint of a remote one."
        "  [default: JSGATE_BROWSER, then PATH, then Playwright's own]",
    ),
    click.option(
        "--workers", type=click.IntRange(1), default=4, help="The most pages that an engine renders at once."
    ),
    click.option(
        "--load",
        type=click.Choice(SKIPPED),
        multiple=True,
        help="Let the browser load these, which it skips otherwise. Repeatable.",
    ),
    click.option(
        "--render-timeout",
        type=NumberRange(0, min_open=True),
        default=SETTLE_TIMEOUT,
        help="How many seconds a page gets to finish loading. After that it is read as it stands.",
    ),
)
visit_options = together(
    require_option,
    click.option(
        "--always-render",
        metavar="PATTERN",
        multiple=True,
        help="Render the pages that match, such as example.com, /products/ or '*' for all. Repeatable.",
    ),
    click.option(
        "--never-render",
        metavar="PATTERN",
        multiple=True,
        help="Never render the pages that match. Repeatable.",
    ),
    click.option(
        "--engine",
        type=click.Choice(ENGINE_CHOICES),
        default="auto",
        help="What runs a page's scripts. With auto, the light engine does, and Chromium where that falls short.",
    ),
    click.option(
        "--expand", is_flag=True, help='Press "load more" and "show all", and open tabs. It needs Chromium.'
    ),
    model_option,
    tradeoff_options,
    default_memory_options,
    browser_options,
)
"""How `read` and `crawl` choose the pages to render, and render them."""
