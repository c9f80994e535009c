"""Does site memory miss fewer pages and waste fewer renders? Every render is charged, audits too.

    python benchmarks/site_memory.py CORPUS

It replays the corpus's paired pages site by site, with models that have not seen the site, and then a
generated site of 500 pages. Figures are means over several page orders.
"""

import argparse
import asyncio
import random
from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from crawlee import Request
from crawlee.crawlers._adaptive_playwright._rendering_type_predictor import DefaultRenderingTypePredictor

from jsgate import Gate
from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.html.sites import site_of
from jsgate.memory.site_memory import SiteMemory
from jsgate.training.fitting import FOLDS, fit
from jsgate.training.reference import reference_rows

ORDERS = 3
WORDS = ["harbour", "tide", "boat", "quay", "net", "gull", "rope", "chart", "lamp", "crate", "buoy", "keel"]


class Pair(NamedTuple):
    url: str
    static: bytes | str
    rendered: bytes | str
    needs_js: bool
    content_type: str | None = None


def with_memory(pages, model, audit_share):
    """The URLs that a crawler with this gate would render. So too the other strategies."""
    rendered = set()
    with (
        TemporaryDirectory() as folder,
        SiteMemory(Path(folder, "memory.db"), audit_share=audit_share) as memory,
    ):
        gate = Gate(model, memory=memory)
        for page in pages:
            if gate.decide(page.static, page.url, page.content_type).needs_js:
                rendered.add(page.url)
                gate.observe(page.url, page.static, page.rendered, page.content_type)
    return rendered


def model_alone(pages, model, **tradeoff):
    decisions = Gate(model).decide_many(
        [(page.static, page.url, page.content_type) for page in pages], **tradeoff
    )
    return {page.url for page, decision in zip(pages, decisions, strict=True) if decision.needs_js}


async def crawlee_predictor(pages, rng):
    """As AdaptivePlaywrightCrawler drives it, one crawl a site, and told the true label when it detects."""
    rendered = set()
    for site in by_site(pages):
        async with DefaultRenderingTypePredictor() as predictor:
            for page in site:
                request = Request.from_url(page.url)
                prediction = predictor.predict(request)
                detects = rng.random() < prediction.detection_probability_recommendation
                if detects or prediction.rendering_type == "client only":
                    rendered.add(page.url)
                if detects:
                    predictor.store_result(request, "client only" if page.needs_js else "static")
    return rendered


def by_site(pages):
    sites = defaultdict(list)
    for page in pages:
        sites[site_of(page.url)].append(page)
    return list(sites.values())


def replay(pages, model, scores):
    """Add each strategy's renders, missed pages and wasted renders to `scores`."""
    needed = {page.url for page in pages if page.needs_js}
    alone = model_alone(pages, model)
    for seed in range(ORDERS):
        rng = random.Random(seed)
        order = [page for site in by_site(pages) for page in rng.sample(site, len(site))]
        unaudited = with_memory(order, model, audit_share=0)
        strategies = {
            "model alone": alone,
            "memory, audits off": unaudited,
            "model alone, as many renders": model_alone(pages, model, budget=len(unaudited) / len(pages)),
            "memory, 2% audits": with_memory(order, model, audit_share=0.02),
            "Crawlee's predictor": asyncio.run(crawlee_predictor(order, rng)),
        }
        for name, rendered in strategies.items():
            scores[name] += np.array([len(rendered), len(needed - rendered), len(rendered - needed)]) / ORDERS


def corpus_folds(corpus):
    """Labelled pairs, each lot with a model that was fitted without their groups."""
    rows = reference_rows()
    labelled = {
        row.url: row
        for row in rows
        if row.evidence == "rendered" and not row.synthetic and row.label in ("render", "static")
    }
    groups = sorted({row.group for row in labelled.values()})
    random.Random(0).shuffle(groups)
    pages = [
        Pair(
            capture.url,
            capture.response.body,
            capture.rendered,
            row.label == "render",
            capture.response.content_type,
        )
        for capture in read_captures([corpus / "paired"])
        if (row := labelled.get(capture.url))
    ]
    for fold in range(FOLDS):
        held = set(groups[fold::FOLDS])
        yield (
            [page for page in pages if labelled[page.url].group in held],
            fit(row for row in rows if row.group not in held),
        )


def generated_site():
    """Five templates. A product's script adds its reviews, and a chart only looks like a shell."""
    rng, serial = random.Random(0), count()

    def prose(paragraphs):
        return "".join(f"<p>{' '.join(rng.choices(WORDS, k=50))}.</p>" for _ in range(paragraphs))

    def full(script):
        menu = "".join(f'<a href="/{word}/">{word}</a> ' for word in WORDS)
        return (
            f'<script src="/js/{script}.js"></script></head><body><nav>{menu}</nav>'
            f"<main><h1>{rng.choice(WORDS)}</h1>{prose(rng.randint(4, 8))}</main>"
        )

    def bare(script):
        return (
            f'<script type="module" src="/assets/{script}-4f9c2a1b.js"></script></head>'
            f'<body><div id="root"></div><footer>{" ".join(rng.sample(WORDS, 6))}</footer>'
        )

    for section, size, frame, needs_js in (
        ("news", 150, full, False),
        ("guides", 100, full, False),
        ("products", 100, full, True),
        ("account", 75, bare, True),
        ("charts", 75, bare, False),
    ):
        for _ in range(size):
            static = f"<!doctype html><html><head><title>Harbour</title>{frame(section)}"
            url = f"https://harbour.example/{section}/{rng.choice(WORDS)}-{next(serial)}"
            yield Pair(url, static, static + (prose(6) if needs_js else "<canvas></canvas>"), needs_js)


def measure(title, lots):
    scores, pages, needed = defaultdict(lambda: np.zeros(3)), 0, 0
    for lot, model in lots:
        replay(lot, model, scores)
        pages += len(lot)
        needed += sum(page.needs_js for page in lot)
    print(f"{f'{title}: {pages} pages, {needed} need JavaScript':<52}renders  missed  wasted")
    for name, (renders, missed, wasted) in scores.items():
        print(f"  {name:<50}{renders:7.1f} {missed:7.1f} {wasted:7.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    measure("corpus", corpus_folds(parser.parse_args().corpus))
    measure("generated site", [(list(generated_site()), None)])


if __name__ == "__main__":
    main()
