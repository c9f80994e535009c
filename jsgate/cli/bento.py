"""`jsgate bento`."""

import click

from jsgate.cli.gate_options import model_option
from jsgate.extras import needs_extra


@click.command()
@model_option
def bento(model: str | None) -> None:
    """Build a Bento of the service, with the model inside, and print its tag.

    \b
    Example:
      jsgate bento --model models:/jsgate@champion
      bentoml serve jsgate-service:latest
    """
    with needs_extra("serve"):
        from jsgate.serving.service.bento import build_bento

        click.echo(build_bento(model))
