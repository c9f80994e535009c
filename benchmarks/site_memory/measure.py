"""What site memory finds and what it costs, with the real gate. Every render is charged, audits too.

    python benchmarks/site_memory/measure.py SITES [--cache FILE]

Each recorded site is crawled in five orders, from an empty memory and with a model that has not seen it.
Then comes a generated site of 5,000 pages, and the time of `decide` with memory against without.
"""

import argparse
import asyncio
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from crawlee import Request
from crawlee.crawlers._adaptive_playwright._rendering_type_predictor import DefaultRenderingTypePredictor
from generated import generated_site
from recorded import ORDERS, load
from scoring import HEADINGS, Crawl, score

from jsgate import Gate
from jsgate.memory import SiteMemory


def model_alone(site, order):
    gate = Gate(site.model)
    rendered = {
        page.url for page in site.pages if gate.decide(page.static, page.url, page.content_type).needs_js
    }
    return Crawl(rendered, rendered)


def crawlee_predictor(site, order):
    """As AdaptivePlaywrightCrawler drives it, and told the true label whenever it detects."""

    async def crawl():
        rng, rendered = random.Random(f"{site.group} {order}"), set()
        async with DefaultRenderingTypePredictor() as predictor:
            for page in site.in_order(order):
                request = Request.from_url(page.url)
                prediction = predictor.predict(request)
                detects = rng.random() < prediction.detection_probability_recommendation
                if detects or prediction.rendering_type == "client only":
                    rendered.add(page.url)
                if detects:
                    predictor.store_result(request, "client only" if page.label == "render" else "static")
        return Crawl(rendered, rendered)

    return asyncio.run(crawl())


def with_memory(site, order, **settings):
    def visit(page):
        if gate.decide(page.static, page.url, page.content_type).needs_js:
            gate.observe(page.url, page.static, page.rendered, page.content_type)
            rendered.add(page.url)

    with TemporaryDirectory() as folder, SiteMemory(Path(folder, "memory.db"), **settings) as memory:
        gate, rendered = Gate(site.model, memory=memory), set()
        untried = {page.url: page for page in site.in_order(order)}
        for page in untried.values():
            visit(page)
        first_sight = set(rendered)
        while again := gate.look_again(untried):
            for url in again:
                visit(untried.pop(url))
    return Crawl(first_sight, rendered)


POLICIES = {
    "the model alone": model_alone,
    "Crawlee's predictor": crawlee_predictor,
    "site memory": with_memory,
    "with skip_repeats": lambda site, order: with_memory(site, order, skip_repeats=True),
}


def compare(title, sites, orders=ORDERS, policies=POLICIES):
    print(
        f"{title}: {len(sites)} site(s), {sum(len(site.pages) for site in sites):,} pages\n{'':22}{HEADINGS}"
    )
    for name, crawl in policies.items():
        runs = 1 if crawl is model_alone else orders
        print(
            f"{name:22}{score([(site, crawl(site, order)) for site in sites for order in range(runs)])}",
            flush=True,
        )


def time_ratio(sites):
    """The CPU time of `decide` with a memory file against without, over a crawl that reports its renders."""
    seconds = [0.0, 0.0]
    with TemporaryDirectory() as folder, SiteMemory(Path(folder, "memory.db")) as memory:
        for site in sites:
            gates = Gate(site.model), Gate(site.model, memory=memory)
            for number, page in enumerate(site.pages):
                # Whichever gate goes second finds the caches warm, so they take turns.
                decisions = {}
                for which in (number % 2, 1 - number % 2):
                    start = time.process_time()
                    decisions[which] = gates[which].decide(page.static, page.url, page.content_type)
                    seconds[which] += time.process_time() - start
                if decisions[1].needs_js:
                    gates[1].observe(page.url, page.static, page.rendered, page.content_type)
    return seconds[1] / seconds[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the compared pages and the models between runs")
    arguments = parser.parse_args()
    sites, generated = load(arguments.sites, arguments.cache), generated_site()
    compare("Recorded", sites)
    # Crawlee's predictor refits at every detection, which takes many minutes on a site of this size.
    compare("Generated", [generated], 2, {"the model alone": model_alone, "site memory": with_memory})
    print(f"decide with memory against without: {time_ratio(sites):.2f} on the recorded sites, ", end="")
    print(f"{time_ratio([generated]):.2f} on the generated one's small pages")


if __name__ == "__main__":
    main()
