"""Draws the content that each contender kept against the CPU that it spent, from what `run.py` saved.

python benchmarks/ladder/chart.py FOLDER docs/ladder.svg
"""

from pathlib import Path
from statistics import mean

import click
import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from results import BASELINE, Result
from table import MEASURES, full_cpu, load_suite

PANELS = {"pages": "Single pages of unknown sites", "crawls": "Crawls of up to 40 pages a site"}
MARKS = {
    "ladder": ("jsgate", "#c2410c", "*", 260),
    "light": ("Light engine on every page", "#0f766e", "o", 50),
    "chromium-again": ("Chromium on every page", "#1d4ed8", "s", 50),
    "crawlee": ("Crawlee", "#7e22ce", "^", 60),
    "crawl4ai": ("Crawl4AI", "#a16207", "v", 60),
    "rule": ("fastCRW's rule, re-implemented", "#be185d", "D", 40),
    "never": ("Never rendering", "#525252", "X", 50),
}
"""Each contender's name, colour, shape and size. Chromium's second run is shown, as the first is the reference."""


def draw(axes: Axes, suite: str, saved: dict[str, Result]) -> None:
    measure, full = MEASURES[suite](saved[BASELINE], saved["never"]), full_cpu(saved)
    for name, (label, colour, shape, size) in MARKS.items():
        if result := saved.get(name):
            kept = mean(share.kept for share in measure.shares(result))
            axes.scatter(result.cpu / full, kept, size, colour, marker=shape, label=label, alpha=0.85)
    axes.set(title=PANELS[suite], xlabel="CPU, as a share of Chromium on every page", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("picture", type=click.Path(dir_okay=False, path_type=Path))
def main(folder: Path, picture: Path) -> None:
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, suite in zip(panels, PANELS, strict=True):
        if not (saved := load_suite(folder, suite)):
            raise click.ClickException(f"{folder} has no results for {suite}")
        draw(axes, suite, saved)
    panels[0].set_ylabel("Kept, of what only script gives")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    # Text stays text, and the same results give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "jsgate"}):
        figure.savefig(picture, metadata={"Date": None} if picture.suffix == ".svg" else None)


if __name__ == "__main__":
    main()
