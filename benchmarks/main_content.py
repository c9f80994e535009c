"""What each main-content extractor keeps, what it leaves out, and what it costs.

Usage: python benchmarks/main_content.py CAPTURES... [--most PAGES]

No page is labelled. The references come from the pages, in a way that no extractor here uses:

- own: passages that stand on one page of a site only. They should be kept.
- template: passages that stand on most pages of a site. They should go.
- declared: the article body or recipe steps in a page's JSON-LD. They should be kept.
- precision: the share of the output that is in the declared article body.
- headings, rows, code: those of a page's own that are still a heading, a table row or a code block.

The other extractors are measured if they are installed: pip install trafilatura html-to-markdown resiliparse
"""

import argparse
import json
import random
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from statistics import mean
from urllib.parse import urlsplit

import turbohtml
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from jsgate import LimitError
from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.content.article import read_article
from jsgate.features.content.text import read_content
from jsgate.features.html.document import decode

STRUCTURES = {"headings": "h1, h2, h3, h4", "rows": "tr:has(td + td)", "code": "pre"}
MEASURES = ("own", "template", "declared", "precision", *STRUCTURES)
MARKDOWN = MarkdownIt("commonmark").enable("table")


@dataclass
class Sample:
    url: str
    html: str
    runs: set
    wanted: dict = field(default_factory=dict)
    """By measure, the runs of words or the structures to look for."""


def extractors():
    found = {
        "jsgate": lambda html, url: read_article(html, url).markdown,
        "turbohtml, whole page": lambda html, url: turbohtml.parse(html).to_markdown(),
        "turbohtml, main_content": lambda html, url: (
            main.to_markdown() if (main := turbohtml.parse(html).main_content()) else ""
        ),
    }
    with suppress(ImportError):
        converter = import_module("html_to_markdown")
        options = converter.ConversionOptions(extract_metadata=False, compact_tables=True)
        found["html-to-markdown"] = lambda html, url: converter.convert(html, options).content or ""
    with suppress(ImportError):
        plain_text = import_module("resiliparse.extract.html2text").extract_plain_text
        found["resiliparse"] = lambda html, url: plain_text(html, main_content=True, alt_texts=False)
    with suppress(ImportError):
        extract = import_module("trafilatura").extract
        found["trafilatura"] = lambda html, url: (
            extract(html, url, output_format="markdown", include_links=True) or ""
        )
    return found


def runs_of(text):
    """Each three words in a row within a line."""
    lines = (re.findall(r"[^\W_]+", line.lower()) for line in text.splitlines())
    return {run for words in lines for run in zip(words, words[1:], words[2:], strict=False)}


def structures(tree, name):
    return {re.sub(r"[\W_]+", "", node.text()) for node in tree.css(STRUCTURES[name])} - {""}


def declared_texts(value, name):
    if isinstance(value, list):
        return [text for item in value for text in declared_texts(item, name)]
    if not isinstance(value, dict):
        return []
    if name in value:
        return [json.dumps(value[name], ensure_ascii=False).replace("\\n", " ")]
    return declared_texts(list(value.values()), name)


def add_declared(sample):
    for script in LexborHTMLParser(sample.html).css('script[type="application/ld+json"]'):
        for name in ("articleBody", "recipeInstructions"):
            with suppress(ValueError):
                text = LexborHTMLParser(" ".join(declared_texts(json.loads(script.text()), name))).text()
                if len(shown := runs_of(text) & sample.runs) >= 50:
                    sample.wanted["declared"] = shown
                    if name == "articleBody" and len(shown) >= 150:
                        sample.wanted["precision"] = shown


def add_site_references(site):
    pages_with = Counter(run for sample in site for run in sample.runs)
    for sample in site:
        own = {run for run in sample.runs if pages_with[run] == 1}
        template = {run for run in sample.runs if pages_with[run] > max(2, 0.6 * len(site))}
        sample.wanted |= {
            name: runs for name, runs in (("own", own), ("template", template)) if len(runs) >= 10
        }
    for name in STRUCTURES:
        found = [structures(LexborHTMLParser(sample.html), name) for sample in site]
        pages_with = Counter(text for texts in found for text in texts)
        for sample, texts in zip(site, found, strict=True):
            if own := {text for text in texts if pages_with[text] == 1}:
                sample.wanted[name] = own


def load(paths):
    sites = defaultdict(dict)
    for capture in read_captures(paths):
        if response := capture.response:
            with suppress(LimitError):
                html = decode(capture.rendered, "text/html; charset=utf-8") if capture.rendered else None
                html = html or decode(response.body, response.content_type)
                text = read_content(html, capture.url, rendered=True).text
                sites[urlsplit(capture.url).netloc][text] = Sample(capture.url, html, runs_of(text))
    for site in sites.values():
        for sample in site.values():
            add_declared(sample)
        if len(site) >= 3:
            add_site_references(list(site.values()))
    return [sample for site in sites.values() for sample in site.values() if sample.wanted]


def score(sample, markdown):
    html = MARKDOWN.render(markdown)
    tree, runs = LexborHTMLParser(html), runs_of(read_content(html).text)
    for name, wanted in sample.wanted.items():
        got = structures(tree, name) if name in STRUCTURES else runs
        yield name, len(wanted & got) / max(1, len(got if name == "precision" else wanted))


def timed(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


def compare(samples, candidates):
    parsing, seconds, scores = 0, Counter(), defaultdict(list)
    for sample in samples:
        parsing += timed(LexborHTMLParser, sample.html)[1]
        for name, extract in candidates.items():
            markdown, spent = timed(extract, sample.html, sample.url)
            seconds[name] += spent
            for measure, share in score(sample, markdown):
                scores[name, measure].append(share)
    measures = [measure for measure in MEASURES if scores["jsgate", measure]]
    rows = [
        [name, *(f"{mean(scores[name, each]):.0%}" for each in measures), f"{seconds[name] / parsing:.1f}"]
        for name in candidates
    ]
    pages = ["pages", *(len(scores["jsgate", each]) for each in measures), len(samples)]
    print_table(["", *measures, "cost in parses"], [*rows, pages])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("captures", nargs="+")
    parser.add_argument("--most", type=int, default=200, help="pages to draw at random")
    arguments = parser.parse_args()
    loaded = load(arguments.captures)
    compare(random.Random(0).sample(loaded, min(arguments.most, len(loaded))), extractors())
