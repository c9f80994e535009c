"""`jsgate label`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import click

from jsgate.cli.options.label_rule import rule_options
from jsgate.cli.options.numbers import processes_option
from jsgate.cli.options.outputs import check_writable
from jsgate.cli.terminal import counted, print_table, printable, warn
from jsgate.errors import InputError
from jsgate.features.content.diff import LabelRule

# The files that other commands keep beside their captures. There is no need to warn that these are not read.
_OWN_FILES = ("failures.jsonl", "reviews.jsonl", "pages.jsonl", "state.sqlite", "search.sqlite", "crawl.log")
_FILES_NAMED = 10


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The Parquet table.",
)
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV file that puts pages into groups, and labels those that have no rendered copy.",
)
@rule_options
@processes_option
@click.option("--overwrite", is_flag=True, help="Replace the output even if it is not an earlier table.")
def label(
    inputs: tuple[Path, ...],
    output: Path,
    labels: Path | None,
    workers: int | None,
    overwrite: bool,
    **thresholds: float,
) -> None:
    """Write a table of labels and signals from captured pages.

    Each page's static and rendered copies are compared. INPUTS are WARC or WACZ files, HTML files named like
    page.static.html and page.rendered.html, or folders of either.
    Answers given in `jsgate review` override the automatic labels.

    \b
    Example:
      jsgate label captures/ -o pages.parquet
    """
    from jsgate.datasets.labelling.captures import read_captures
    from jsgate.datasets.labelling.label_files import LabelsFile
    from jsgate.datasets.labelling.labeller import label_captures, one_row_a_page
    from jsgate.datasets.labelling.reviews import answers_of, find_reviews
    from jsgate.datasets.labelling.tables import is_table, write_table
    from jsgate.processes import available_cores

    if output.suffix.lower() != ".parquet":
        raise InputError(f"the table is Parquet, so {output} should end in .parquet")
    if output.exists() and not overwrite and not is_table(output):
        raise InputError(f"{output} exists and is not a jsgate table; pass --overwrite to replace it")
    check_writable(output)
    given = LabelsFile(labels)
    if labels and not given.unused:
        warn(f"{labels} lists no page")
    warn_of_left_out(inputs, ours=[output, *filter(None, [labels])])
    labelled = label_captures(
        read_captures(inputs, warn),
        LabelRule(**thresholds),
        labels=given,
        reviews=answers_of(find_reviews(inputs, warn)),
        workers=workers or available_cores(),
    )
    captured = list(counted("Labelling", labelled))
    rows = one_row_a_page(captured)
    if not rows:
        raise InputError("found no pages; give WARC files, HTML files, or folders that hold them")
    write_table(rows, output)

    counts = Counter((row.label or f"unusable: {row.unusable}", row.origin) for row in rows)
    print_table(("label", "origin", "pages"), ((*kind, count) for kind, count in sorted(counts.items())))
    click.echo(
        printable(f"Wrote {output}. Pages: {len(rows):,}; groups: {len({row.group for row in rows}):,}.")
    )
    if repeats := len(captured) - len(rows):
        warn(f"left out {repeats:,} repeated captures of the same URLs")
    if ungrouped := sum(row.group.startswith("file:") for row in rows):
        warn(f"{ungrouped:,} files have no site and are each their own group; give their URLs with --labels")
    spellings = defaultdict(list)
    for group in sorted({row.group for row in rows if not row.group.startswith("file:")}):
        spellings[group.casefold()].append(repr(group))
    for alike in (groups for groups in spellings.values() if len(groups) > 1):
        warn(f"the groups {' and '.join(alike)} differ only by case, and are kept apart")
    if given.unused:
        warn(f"{len(given.unused):,} rows of {labels} match no page, such as {min(given.unused)}")


def warn_of_left_out(inputs: Iterable[Path], ours: Iterable[Path] = ()) -> None:
    """Warn of the files in the input folders that will not be read, other than jsgate's own and those in `ours`."""
    from jsgate.datasets.labelling.captures import find_files

    known = {path.resolve() for path in ours}
    files = [
        file for file in find_files(inputs)[1] if file not in known and not file.name.startswith(_OWN_FILES)
    ]
    if files:
        more = f" and {len(files) - _FILES_NAMED:,} more" if len(files) > _FILES_NAMED else ""
        warn(f"left out as neither HTML nor an archive: {', '.join(map(str, files[:_FILES_NAMED]))}{more}")
