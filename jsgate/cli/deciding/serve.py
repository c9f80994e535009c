"""`jsgate serve`."""

from typing import Any

import click

from jsgate.cli.options.gate import model_option, tradeoff_options
from jsgate.cli.options.memory import memory_options
from jsgate.cli.options.numbers import NumberRange
from jsgate.extras import needs_extra
from jsgate.serving.service import limits

_COUNT = click.IntRange(min=1)


@click.command(context_settings={"auto_envvar_prefix": "JSGATE"})
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, help="The port to listen on.")
@click.option(
    "--workers", type=_COUNT, default=1, help="The number of processes. Each can keep one core busy."
)
@model_option
@click.option(
    "--reload-interval",
    type=NumberRange(min=0, min_open=True),
    default=limits.RELOAD_SECONDS,
    help="How often to look for a changed model, in seconds.",
)
@tradeoff_options
@memory_options
@click.option(
    "--token", help="Require this bearer token. Set JSGATE_TOKEN instead to keep it out of the process list."
)
@click.option(
    "--max-body",
    type=_COUNT,
    default=limits.MAX_BODY_BYTES,
    help="The most bytes in a request, after decompression.",
)
@click.option("--max-batch", type=_COUNT, default=limits.MAX_BATCH_PAGES, help="The most pages in a batch.")
@click.option(
    "--concurrency",
    type=_COUNT,
    default=limits.CONCURRENCY,
    help="The most requests that a worker holds at once.",
)
def serve(host: str, port: int, **options: Any) -> None:
    """Serve the gate over HTTP.

    Every option is also an environment variable. For example, --max-body is JSGATE_MAX_BODY.

    \b
    Example:
      jsgate serve --workers 4
      curl --data-binary @page.html 'http://127.0.0.1:3000/v1/predict?url=https://example.com/'
    """
    with needs_extra("serve"):
        from jsgate.serving.service.messages import validate
        from jsgate.serving.service.server import run_server
        from jsgate.serving.service.settings import Settings

        run_server(validate(Settings, options), host, port)
