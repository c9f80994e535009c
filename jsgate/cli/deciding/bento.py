"""`jsgate bento`."""

import click

from jsgate.cli.options.gate import model_option
from jsgate.extras import needs_extra


@click.command()
@model_option
def bento(model: str | None) -> None:
    """Build a Bento of the service and model, and print its tag.

    \b
    Example:
      jsgate bento
      BENTOML_DO_NOT_TRACK=true bentoml serve jsgate-service:latest --host 127.0.0.1
    """
    with needs_extra("serve"):
        from jsgate.serving.service.bento import build_bento

        click.echo(build_bento(model))
