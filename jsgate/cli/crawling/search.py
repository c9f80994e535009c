"""`jsgate search`."""

import json
from pathlib import Path
from urllib.parse import urlencode

import click

from jsgate.cli.options.gate import json_option
from jsgate.cli.terminal import printable, progress


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**9), default=10, help="Print at most this many pages."
)
@json_option
@click.option("--serve", is_flag=True, help="Serve a search page on loopback instead.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="With --serve; 0 takes a free one.")
def search(folder: Path, words: tuple[str, ...], limit: int, as_json: bool, serve: bool, port: int) -> None:
    """Search a crawl's pages by keyword.

    DIR is a folder that `jsgate crawl` filled. A page must have every word of QUERY. Put a phrase in
    double quotes, and -- before a query that starts with a dash. With --json, each hit has url, title,
    snippet and only_rendered.

    \b
    Example:
      jsgate search crawl/ 'harbour "high water"'
      jsgate search crawl/ --serve
    """
    from jsgate.serving.crawl.search.index import SearchIndex
    from jsgate.serving.crawl.search.server import search_server

    query = " ".join(words)
    if serve and as_json:
        raise click.UsageError("--serve shows a page, so it cannot go with --json")
    if not (serve or query.strip()):
        raise click.UsageError("give a QUERY, or --serve")
    index = SearchIndex(folder)
    with progress("Indexing") as advance:
        index.catch_up(advance)
    if serve:
        with search_server(index, port) as server:
            start = f"?{urlencode({'q': query}, errors='replace')}" if query else ""
            click.echo(f"Search at http://127.0.0.1:{server.server_port}/{start} (Ctrl-C to stop)")
            server.serve_forever()
    hits = index.search(query, limit)
    for hit in hits:
        if as_json:
            click.echo(json.dumps(hit.to_dict()))
            continue
        mark = "  [found only by rendering]" if hit.only_rendered else ""
        click.echo(f"{click.style(printable(hit.title), bold=True)}{mark}")
        click.echo(f"  {printable(hit.url)}\n  {printable(hit.snippet)}\n")
    count = index.count(query)
    found = f"Pages found: {count:,}." if count else "No page has all of these words."
    click.echo(found + (f" These are the first {limit:,}; -n shows more." if count > limit else ""), err=True)
