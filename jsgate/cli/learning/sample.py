"""`jsgate sample`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jsgate.cli.options.fetch import column_option, fetch_options
from jsgate.cli.options.gate import model_option
from jsgate.cli.options.numbers import SHARE, seed_option
from jsgate.cli.options.outputs import check_output, overwrite_option
from jsgate.cli.terminal import counted, print_table, progress, warn
from jsgate.errors import InputError
from jsgate.web.fetch.settings import FetchSettings

if TYPE_CHECKING:
    from jsgate.datasets.sampling.sampler import Sample

_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", "")


def _show_platforms(ctx: click.Context, _param: click.Parameter, wanted: bool) -> None:
    if wanted:
        from jsgate.datasets.sampling.candidates import PLATFORMS_FILE

        click.echo(PLATFORMS_FILE.read_text(), nl=False)
        ctx.exit()


@click.command()
@click.argument("urls")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The sample, named .csv, .tsv, .txt or .jsonl.",
)
@overwrite_option
@click.option("-n", "--size", type=click.IntRange(1), default=200, help="How many URLs to draw.")
@seed_option
@column_option
@click.option("--dedupe/--no-dedupe", default=True, help="Count a repeated URL once.")
@click.option("--https-only/--allow-http", default=True, help="Keep HTTPS URLs only.")
@click.option(
    "--drop-platforms/--keep-platforms", default=True, help="Drop large platforms, such as YouTube and X."
)
@click.option("--platforms", metavar="FILE", help="Your own list of platforms, with one host a line.")
@click.option(
    "--show-platforms",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_platforms,
    help="Print the built-in platform list, for editing, and exit.",
)
@click.option(
    "--per-site", type=click.IntRange(0), default=3, help="The most URLs from one site. 0 means no limit."
)
@click.option(
    "--probe/--no-probe",
    default=True,
    help="Fetch URLs, to keep only live HTML pages and to find the suspects.",
)
@click.option("--max-probes", type=click.IntRange(1), help="The most URLs to fetch.  [default: 50 x size]")
@click.option("--home-share", type=SHARE, default=0.2, help="The share of home pages in the sample.")
@click.option("--suspect-share", type=SHARE, default=0.6, help="The share of suspects in the sample.")
@click.option(
    "--suspects",
    type=click.Choice(["shell", "unsure"]),
    default="shell",
    help="A shell is a page with a framework and almost no main text. With unsure, the suspects are the pages"
    " that the model is least sure of.",
)
@model_option
@fetch_options
def sample(
    urls: str,
    output: Path,
    overwrite: bool,
    size: int,
    seed: int,
    column: str | None,
    dedupe: bool,
    https_only: bool,
    drop_platforms: bool,
    platforms: str | None,
    per_site: int,
    probe: bool,
    max_probes: int | None,
    home_share: float,
    suspect_share: float,
    suspects: str,
    model: str | None,
    fetch_settings: FetchSettings,
) -> None:
    """Choose the URLs worth labelling.

    URLS is a file of any size that lists URLs, or - for standard input. The sample favours suspects, which are
    pages that may need JavaScript. The list is sorted in TMPDIR, which needs room for several times its size.

    \b
    Example:
      jsgate sample urls.txt.gz -n 2000 -o sample.csv
    """
    import jsgate
    from jsgate.datasets.sampling.candidates import PLATFORMS_FILE, Filters, find_candidates, read_platforms
    from jsgate.datasets.sampling.probes import Prober
    from jsgate.datasets.sampling.sample_files import write_sample
    from jsgate.datasets.sampling.sampler import assume_live, draw_sample
    from jsgate.datasets.sampling.strata import Quotas
    from jsgate.web.fetch.fetcher import Fetcher
    from jsgate.web.fetch.remote_lists import read_list

    if output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{output}: the name of a sample must end in .csv, .tsv, .txt or .jsonl")
    check_output(output, filter(None, (urls, platforms)), overwrite=overwrite)
    if model and suspects != "unsure":
        raise click.UsageError("--model is only used with --suspects unsure")
    if suspects == "unsure" and not probe:
        raise click.UsageError("--suspects unsure needs the pages, so it cannot go with --no-probe")
    if platforms and not drop_platforms:
        raise click.UsageError("--platforms names what to drop, so it cannot go with --keep-platforms")
    gate = jsgate.Gate(model) if suspects == "unsure" else None
    hosts = read_platforms(platforms or PLATFORMS_FILE) if drop_platforms else frozenset()
    filters = Filters(dedupe, https_only, hosts, per_site)
    quotas = Quotas(size, home_share, suspect_share if probe else 0)

    async def draw() -> "Sample":
        async with Fetcher(fetch_settings) as fetcher:
            with progress("Probing") as advance:
                prober = Prober(fetcher, gate, advance) if probe else assume_live
                return await draw_sample(
                    candidates, quotas, prober, max_probes=max_probes, rank_suspects=gate is not None
                )

    listed = counted("Reading", read_list(urls, column, fetch_settings))
    with find_candidates(listed, filters, seed) as candidates:
        drawn = asyncio.run(draw())
    _print_summary(candidates.funnel, drawn, probe)
    if not drawn.urls:
        raise InputError("no URL is left to draw; each step above has an option (see --help)")
    output.parent.mkdir(parents=True, exist_ok=True)
    write_sample(drawn.urls, output)


def _print_summary(funnel: dict[str, int], drawn: "Sample", probed: bool) -> None:
    if probed:
        funnel = funnel | {"probed": drawn.probed, "200 with HTML": drawn.probed - drawn.dropped.total()}
    funnel = funnel | {"drawn": len(drawn.urls)}
    print_table(["step", "URLs"], ((step, f"{count:,}") for step, count in funnel.items()))
    if drawn.dropped:
        click.echo()
        print_table(["dropped by probe", "URLs"], drawn.dropped.most_common())
    click.echo()
    print_table(
        ["stratum", "wanted", "drawn", "estimated size", "weight"],
        (
            (s.stratum, s.wanted, s.drawn, f"{s.estimated_size:,.0f}", f"{s.weight:,.2f}" if s.drawn else "-")
            for s in drawn.strata
        ),
    )
    for warning in drawn.warnings():
        warn(warning)
