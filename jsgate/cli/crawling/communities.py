"""`jsgate communities`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from jsgate.cli.options.gate import json_option
from jsgate.cli.options.outputs import check_output, overwrite_option
from jsgate.cli.terminal import print_table
from jsgate.errors import InputError


@click.command()
@click.argument("crawl", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-i", "--fans", type=click.IntRange(2), default=3, help="The fewest sites that a core's fans must be on."
)
@click.option(
    "-j", "--centres", type=click.IntRange(1), default=3, help="The fewest centres that a core must have."
)
@click.option(
    "--popular",
    metavar="SITES",
    type=click.IntRange(1),
    help="Ignore a page if more sites than this link to it.  [default: 75% of the sites, at most 100]",
)
@click.option("--js-only", is_flag=True, help="Keep only the cores that need links made by JavaScript.")
@click.option(
    "--max-cores",
    type=click.IntRange(1),
    default=10_000,
    help="Stop with an error if there are more cores than this.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the fans and centres to this .txt file.",
)
@overwrite_option
@json_option
def communities(
    crawl: Path,
    fans: int,
    centres: int,
    popular: int | None,
    js_only: bool,
    max_cores: int,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Find groups of related sites in a crawl's link graph.

    DIR is a folder that `jsgate crawl` filled. Each group, or core, is a set of pages on different sites
    (its fans) that all link to the same pages (its centres). The centres need not have been crawled.

    \b
    Example:
      jsgate communities crawl/ --fans 4 -o members.txt
    """
    from jsgate.serving.crawl.communities.cores import find_communities
    from jsgate.serving.crawl.communities.link_graph import read_link_graph

    if output and output.suffix.lower() not in (".txt", ""):
        raise InputError(f"the members are one URL a line, so {output} should end in .txt")
    if output:
        check_output(output, [crawl], overwrite=overwrite)
    graph = read_link_graph(crawl)
    cores, funnel = find_communities(graph, fans, centres, popular=popular, max_cores=max_cores)
    shown = [core for core in cores if core.needs_js or not js_only]
    if output:
        members = dict.fromkeys(url for core in shown for url in core.centres + core.fans)
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text("".join(f"{url}\n" for url in members))

    for number, core in enumerate(shown, 1):
        if as_json:
            click.echo(json.dumps(asdict(core)))
            continue
        click.echo(
            f"Core {number}: {len(core.fans)} fans on {core.sites} sites, {len(core.centres)} centres"
            + (", only through JavaScript" if core.needs_js else "")
        )
        click.echo("".join(f"  centre  {url}\n" for url in core.centres), nl=False)
        click.echo("".join(f"  fan     {url}\n" for url in core.fans))
    print_table(["links", "count"], ((step, f"{count:,}") for step, count in funnel.items()), err=True)
    scripted = sum(core.needs_js for core in cores)
    click.echo(f"\nCores: {len(cores):,}, of which {scripted:,} only through JavaScript.", err=True)
