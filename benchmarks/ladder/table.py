"""Compares the results that `run.py` saved.

    python benchmarks/ladder/table.py FOLDER [--losses CONTENDER]

Content and costs are shares of what Chromium on every page got and spent. docs/benchmarks.md has the method.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import click
from contenders.job import Page
from results import BASELINE, Result, load, path_of
from words import Word, lacking, links_of, runs_of, text_of, words_of

from jsgate.cli.terminal import print_table, printable
from jsgate.features.content.diff import compare, verdict
from jsgate.features.copy import Copy

SUITES = ("pages", "crawls", "shops", "manuals")
CONTENDERS = {
    "chromium": "Chromium on every page",
    "chromium-again": "The same again",
    "never": "Never rendering",
    "light": "The light engine on every page",
    "ladder": "jsgate",
    "rule": "The rule, with both engines",
    "crawlee": "Crawlee",
    "crawl4ai": "Crawl4AI",
}
WHOLE_GAIN = 0.9
"""A page is whole when the result holds this share of the words and links that only script gives."""
FEWEST_SCRIPT_WORDS = 20
"""A site that script gives fewer distinct words is left out of the means, where a date would decide its share."""
COST_COLUMNS = ("CPU", "CPU s", "pages", "light", "Chromium", "MB down", "peak MB", "load")
PRICE = re.compile(r"€\d+\.\d\d")


@dataclass
class Share:
    """How much of what was wanted of one page or site a contender has."""

    name: str
    wanted: int
    lost: list[Word]

    @property
    def kept(self) -> float:
        return 1 - len(self.lost) / self.wanted


def copies_of(wanted: list[Page], pages: list[Page]) -> list[list[Word]]:
    """The words that a contender has for each wanted page.

    A crawler may keep a page under another address, or once for two. So for a page that it does not have by
    address, it gets the credit of its most similar page.
    """
    words = [words_of(page.html) for page in pages]
    by_address = {page.final_url: each for page, each in zip(pages, words, strict=True)}
    by_address |= {page.url: each for page, each in zip(pages, words, strict=True)}

    def most_similar(page: Page) -> list[Word]:
        runs = runs_of(words_of(page.html))
        return max(words, key=lambda each: sum(word[1:4] in runs for word in each), default=[])

    found = (by_address.get(page.url, by_address.get(page.final_url)) for page in wanted)
    return [most_similar(page) if each is None else each for page, each in zip(wanted, found, strict=True)]


class SinglePages:
    """The pages that need a browser by the labels' rule, and whether each contender has their gain."""

    columns = ("found", "whole", "their gain")

    def __init__(self, baseline: Result, never: Result) -> None:
        self.static = never.pages
        self.gains: dict[str, tuple[list[Word], set[str]]] = {}
        for url in baseline.pages.keys() & never.pages.keys():
            (rendered,), (static,) = baseline.pages[url], never.pages[url]
            words = lacking(words_of(rendered.html), runs_of(words_of(static.html)))
            links = links_of(rendered.html, rendered.final_url) - links_of(static.html, static.final_url)
            if (words or links) and shows_gain(static, rendered):
                self.gains[url] = words, links
        self.title = f"{len(baseline.pages)} single pages, of which {len(self.gains)} need a browser"

    def shares(self, result: Result) -> Iterator[Share]:
        for url, (words, links) in sorted(self.gains.items()):
            page = result.pages.get(url, [Page(url, url, "", None)])[-1]
            lost_links = [("", "", link) for link in links - links_of(page.html, page.final_url)]
            lost = lacking(words, runs_of(words_of(page.html))) + lost_links
            yield Share(f"{url} ({page.engine})", len(words) + len(links), lost)

    def cells(self, result: Result) -> list[str]:
        kept = [share.kept for share in self.shares(result)]
        found = [
            url in result.pages and shows_gain(self.static[url][-1], result.pages[url][-1])
            for url in self.gains
        ]
        return [percent(found), percent([share >= WHOLE_GAIN for share in kept]), percent(kept)]


def shows_gain(static: Page, rendered: Page) -> bool:
    """Whether the labels' rule would conclude from these two copies that the page needs a browser."""
    before = Copy(static.html, static.final_url)
    after = before.after_render(rendered.html, rendered.final_url)
    return verdict(compare(before.content, after.content)).label == "render"


class Crawls:
    """The words that only script gives: once for a site, the same less figures, and on every page with them."""

    columns = ("script words", "less figures", "page by page")

    def __init__(self, baseline: Result, never: Result) -> None:
        self.baseline, self.distinct, self.by_page = baseline, {}, {}
        for start, pages in baseline.pages.items():
            static, rendered = never.pages.get(start, []), [words_of(page.html) for page in pages]
            known = runs_of(word for page in static for word in words_of(page.html))
            distinct = {word[1:4]: word for words in rendered for word in lacking(words, known)}
            if len(distinct) >= FEWEST_SCRIPT_WORDS:
                self.distinct[start] = list(distinct.values())
                pairs = zip(rendered, copies_of(pages, static), strict=True)
                self.by_page[start] = [lacking(words, runs_of(copy)) for words, copy in pairs]
        self.title = (
            f"Crawls of {len(baseline.pages)} sites, of which script adds words to {len(self.distinct)}"
        )

    def shares(self, result: Result) -> Iterator[Share]:
        for start, words in self.distinct.items():
            runs = runs_of(word for page in result.pages.get(start, []) for word in words_of(page.html))
            yield Share(start, len(words), lacking(words, runs))

    def cells(self, result: Result) -> list[str]:
        by_page = [
            share_by_page(start, wanted, self.baseline, result).kept for start, wanted in self.by_page.items()
        ]
        shares, less_figures = list(self.shares(result)), []
        for share in shares:
            if len(wanted := without_figures(self.distinct[share.name])) >= FEWEST_SCRIPT_WORDS:
                less_figures.append(Share(share.name, len(wanted), without_figures(share.lost)).kept)
        return [percent([share.kept for share in shares]), percent(less_figures), percent(by_page)]


def without_figures(words: list[Word]) -> list[Word]:
    return [word for word in words if not word[2].isdigit()]


class Shops:
    """All the words and prices of each shop, page by page."""

    columns = ("Next.js words", "prices", "SvelteKit words", "prices")
    title = "The two shops"

    def __init__(self, baseline: Result, never: Result) -> None:
        self.baseline = baseline

    def shares(self, result: Result) -> Iterator[Share]:
        for start, pages in sorted(self.baseline.pages.items()):
            words = [words_of(page.html) for page in pages]
            yield share_by_page(start, words, self.baseline, result)
            yield share_by_page(start, [prices_of(page) for page in pages], self.baseline, result)

    def cells(self, result: Result) -> list[str]:
        return [percent([share.kept]) for share in self.shares(result)]


def prices_of(page: Page) -> list[Word]:
    """The euros of each price, which are found only between the word before them and their cents."""
    prices = {tuple(price[1:].split(".")) for price in PRICE.findall(text_of(page.html))}
    return [("", *word[1:4], "") for word in words_of(page.html) if word[2:4] in prices]


def share_by_page(start: str, wanted: list[list[Word]], baseline: Result, result: Result) -> Share:
    copies = copies_of(baseline.pages[start], result.pages.get(start, []))
    lost = [
        word for words, copy in zip(wanted, copies, strict=True) for word in lacking(words, runs_of(copy))
    ]
    return Share(start, sum(map(len, wanted)), lost)


MEASURES = {"pages": SinglePages, "crawls": Crawls, "shops": Shops, "manuals": Crawls}


def percent(shares: list[float]) -> str:
    return f"{mean(shares):.1%}" if shares else "-"


def load_suite(folder: Path, suite: str) -> dict[str, Result]:
    """The saved results by contender, which are none if the suite was not run."""
    saved = {name: load(path) for name in CONTENDERS if (path := path_of(folder, suite, name)).exists()}
    if saved and not saved.keys() >= {BASELINE, "never"}:
        raise click.ClickException(f"{suite} needs the results of {BASELINE} and never")
    return saved


def full_cpu(saved: dict[str, Result]) -> float:
    """What Chromium on every page cost. Of two runs the cheaper counts, so that a busy machine flatters nobody."""
    return min(result.cpu for name, result in saved.items() if name.startswith(BASELINE))


def costs(result: Result, full: float) -> list[object]:
    engines = Counter(page.engine for pages in result.pages.values() for page in pages)
    return [
        f"{result.cpu / full:.1%}",
        f"{result.cpu:.1f}",
        engines.total(),
        engines["light"],
        engines["chromium"],
        f"{result.downloaded / 1e6:.1f}",
        f"{result.peak_memory / 1e6:.0f}",
        f"{result.load:.1f}",
    ]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--losses", type=click.Choice(list(CONTENDERS)), help="List what this contender lost instead.")
def main(folder: Path, losses: str | None) -> None:
    for suite in SUITES:
        if not (saved := load_suite(folder, suite)):
            continue
        measure = MEASURES[suite](saved[BASELINE], saved["never"])
        click.echo(f"\n{measure.title}")
        if losses:
            for share in measure.shares(saved[losses]) if losses in saved else ():
                if share.lost:
                    sample = " ".join(word[2] for word in share.lost[:30])
                    click.echo(
                        printable(f"{share.kept:4.0%} of {share.wanted:5} {share.name}: {sample:.200}")
                    )
            continue
        full = full_cpu(saved)
        rows = [(CONTENDERS[name], *measure.cells(it), *costs(it, full)) for name, it in saved.items()]
        print_table(("", *measure.columns, *COST_COLUMNS), rows)


if __name__ == "__main__":
    main()
