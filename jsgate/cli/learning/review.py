"""`jsgate review`."""

import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryFile

import click

from jsgate.cli.learning.label import warn_of_left_out
from jsgate.cli.options.gate import model_option
from jsgate.cli.options.label_rule import rule_options
from jsgate.cli.options.numbers import processes_option, seed_option
from jsgate.cli.terminal import counted, printable, warn
from jsgate.errors import InputError
from jsgate.extras import needs_extra


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, writable=True, path_type=Path))
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=3001, help="The port; 0 takes a free one.")
@model_option
@rule_options
@seed_option
@processes_option
def review(
    folder: Path, host: str, port: int, model: str | None, seed: int, workers: int | None, **thresholds: float
) -> None:
    """Correct the labels of FOLDER's captures in a local web page.

    Each answer is saved at once to FOLDER/reviews.jsonl, and the next `jsgate label` applies it.

    \b
    Example:
      jsgate review captures/
    """
    with needs_extra("collect"):
        from jsgate.datasets.labelling.captures import read_captures
        from jsgate.datasets.labelling.reviews import find_reviews
        from jsgate.datasets.review.app import serve
        from jsgate.datasets.review.cases import CaptureStore, find_cases, one_case_a_page
        from jsgate.datasets.review.ordering import order_cases
        from jsgate.datasets.review.session import ReviewSession
        from jsgate.features.content.diff import LabelRule
        from jsgate.processes import available_cores

    if not host:
        # A socket reads "" as every address, and an unset shell variable gives just that.
        raise click.BadParameter("it is empty", param_hint="'--host'")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener, TemporaryFile() as scratch:
        reviews = find_reviews([folder], warn)
        warn_of_left_out([folder])
        store = CaptureStore(scratch)
        captures, rule = read_captures([folder], warn), LabelRule(**thresholds)
        found = find_cases(captures, store, rule, model, workers or available_cores())
        cases = list(counted("Reading captures", found))
        if not cases:
            raise InputError(f"{folder} holds no page with both a static and a rendered copy")
        session = ReviewSession(folder, order_cases(one_case_a_page(cases), seed), reviews)
        address, port = listener.getsockname()[:2]
        if not ip_address(address).is_loopback:
            warn(f"anyone who can reach {host} can read the captures and change their labels")
        name = f"[{host}]" if family == socket.AF_INET6 else host
        click.echo(f"Review {len(session.queue):,} pages at http://{name}:{port}/ (Ctrl-C stops)")
        with suppress(KeyboardInterrupt):
            serve(session, store, listener, host)
    done = "{answered:,} of {total:,} pages answered".format(**session.progress())
    click.echo(printable(f"{done}. To apply the answers: jsgate label {folder} -o pages.parquet"))
