"""What the ladder finds and costs on a recording of both engines, with the real gate and no engine running.

    python benchmarks/site_memory/simulate.py RECORDING [--sites LIST]

`benchmarks/ladder/record.py` makes the recording. Each site is decided by a model that has not seen it. LIST is
the list that was recorded, whose owners are kept out of those models too. CPU is that of the recorded renders
and of the gate, with a second for each start of Chromium, as a share of Chromium on every page.
"""

import argparse
import asyncio
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from recorded import MODELS, model_without

from jsgate import Gate, Page
from jsgate.features.content.diff import compare, verdict
from jsgate.features.copy import Copy
from jsgate.features.html.document import decode
from jsgate.features.html.sites import site_of
from jsgate.memory import SiteMemory
from jsgate.visit.second_look import SecondLook
from jsgate.visit.settings import GateSettings
from jsgate.visit.visitor import Visitor
from jsgate.web.rendering import RenderError, Rendering

sys.path.append(str(Path(__file__).parents[1] / "ladder"))
from recording import load
from words import lacking, runs_of, words_of

ENGINES = ("light", "chromium")
CHROMIUM_START = 1.0
SINGLE_PAGES = 4
"""This many pages of each site are read as single pages, each in a round with one page of every other site."""
CRAWL_PAGES = 11
WHOLE_GAIN = 0.9
FEWEST_SCRIPT_WORDS = 20


class Replay:
    """Stands in for the engines on one page, and adds up what they would have cost."""

    engines = ENGINES

    def __init__(self, page, costs):
        self._page, self._costs = page, costs

    async def render(self, engine):
        it = getattr(self._page, engine)
        self._costs.update({engine: 1, "cpu": it.cpu})
        if it.error:
            raise RenderError(it.error, "as recorded")
        failed = it.refused, it.missing, it.errors, it.passing_failure
        return Rendering(it.html, it.final_url, it.settled, *failed, 200, it.partial, engine)


async def read(pages, gates, costs):
    """The HTML that one run ends up with for each page, after its second look."""
    started, kept, ours = time.process_time(), {}, Counter()
    visitors = {gate: Visitor(GateSettings(learn=True), gate) for gate in set(gates)}
    looks = {gate: SecondLook(visitor) for gate, visitor in visitors.items()}
    by_url = {page.static.final_url: (page, gate) for page, gate in zip(pages, gates, strict=True)}
    urls = list(by_url)
    while urls:
        for url in urls:
            page, gate = by_url[url]
            static = Page(page.static.body, url, page.static.content_type)
            visit = await visitors[gate].visit(static, Replay(page, ours))
            looks[gate].note(url, visit.outcome)
            kept[url] = visit.rendered.html if visit.rendered else static_html(page)
        urls = [url for look in looks.values() for url in look.take_due(ENGINES)]
    costs.update(ours, pages=len(pages), all=sum(page.chromium.cpu for page in pages) + CHROMIUM_START)
    costs["cpu"] += time.process_time() - started + CHROMIUM_START * bool(ours["chromium"])
    return [kept[page.static.final_url] for page in pages]


def static_html(page):
    return decode(page.static.body, page.static.content_type)


def share_kept(wanted, copies):
    return 1 - len(lacking(wanted, runs_of(word for html in copies for word in words_of(html)))) / len(wanted)


def script_words(pages):
    """The distinct words that Chromium shows on these pages and that none of their static copies has."""
    known = runs_of(word for page in pages for word in words_of(static_html(page)))
    words = (word for page in pages for word in lacking(words_of(page.chromium.html), known))
    return list({word[1:4]: word for word in words}.values())


def needs_browser(page):
    static = Copy(page.static.body, page.static.final_url, page.static.content_type)
    return verdict(compare(static.content, static.after_render(page.chromium.html).content)).label == "render"


def single_pages(sites, models):
    found, costs = [], Counter()
    for at in range(SINGLE_PAGES):
        memory = SiteMemory()
        gates = [Gate(model, memory=memory) for model in models]
        chosen = [(pages[at], gates[n % MODELS]) for n, pages in enumerate(sites) if len(pages) > at]
        for (page, _), html in zip(chosen, asyncio.run(read(*zip(*chosen, strict=True), costs)), strict=True):
            if needs_browser(page) and (wanted := script_words([page])):
                found.append(share_kept(wanted, [html]) >= WHOLE_GAIN)
    print(f"Single pages: {fmean(found):.1%} of the {len(found)} that need a browser found; {summary(costs)}")


def crawls(sites, models):
    shares, limits, costs = [], [], Counter()
    for n, pages in enumerate(sites):
        if len(pages) < CRAWL_PAGES:
            continue
        gate = Gate(models[n % MODELS], memory=True)
        kept = asyncio.run(read(pages, [gate] * len(pages), costs))
        # A crawl follows a page that only forwards, whose recorded render shows its target.
        own = [page for page in pages if page.chromium.final_url == page.static.final_url]
        if len(wanted := script_words(own)) >= FEWEST_SCRIPT_WORDS:
            shares.append(share_kept(wanted, kept))
            limits.append(share_kept(wanted, [page.light.html for page in pages]))
    print(
        f"Crawls: {fmean(shares):.1%} of the words that only script gives, as a mean over {len(shares)} sites"
    )
    print(f"  (the light engine on every page: {fmean(limits):.1%}); {summary(costs)}")


def summary(costs):
    return (
        f"{costs['cpu'] / costs['all']:.1%} of Chromium's CPU, "
        f"with {costs['light']} light renders and {costs['chromium']} in Chromium for {costs['pages']} pages"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--sites", type=Path)
    arguments = parser.parse_args()
    sites = [pages for _, pages in load(arguments.recording) if pages and pages[0].light]
    rows = [line.split("\t") for line in arguments.sites.read_text().splitlines()] if arguments.sites else []
    owners = {site_of(row[-1]): row[0].partition("/")[0].lower() for row in rows}
    names = [{site_of(pages[0].static.url) for pages in sites[fold::MODELS]} for fold in range(MODELS)]
    models = [model_without(fold | {owners.get(name, name) for name in fold}) for fold in names]
    single_pages(sites, models)
    crawls(sites, models)


if __name__ == "__main__":
    main()
