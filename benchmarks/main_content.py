"""Scores the Markdown on the Web Content Extraction Benchmark, by that benchmark's own measure.

Usage: python benchmarks/main_content.py BENCHMARK [--split dev] [--every N]

BENCHMARK is a copy of github.com/Murrough-Foley/web-content-extraction-benchmark (CC BY 4.0). Precision, recall
and F1 compare the bag of words with the reference text's, and are means over pages. Links' addresses and images
are left out. Design on `dev`, and keep `test` for the report. trafilatura is measured too if it is installed.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from statistics import mean

from selectolax.lexbor import LexborHTMLParser

from jsgate import LimitError
from jsgate.cli.terminal import print_table
from jsgate.features.content.article import article_of
from jsgate.features.copy import Copy

ADDRESS = r"\]\((?:[^()\s]|\([^()\s]*\))*\)"
IMAGE_OR_ADDRESS = re.compile(rf"!\[(?:\\.|[^\]\\])*{ADDRESS}|{ADDRESS}")


def markdown_of(html, url):
    try:
        return article_of(Copy(html, url).content).markdown
    except LimitError:
        return ""


def extractors():
    found = {"jsgate": markdown_of}
    with suppress(ImportError):
        extract = import_module("trafilatura").extract
        found["trafilatura"] = lambda html, url: extract(html, url) or ""
    return found


def pages(folder, every):
    """The HTML, the address, the type of page and the reference text."""
    for file in sorted((folder / "ground-truth").glob("*.json"))[::every]:
        truth = json.loads(file.read_text(encoding="utf-8"))
        kind = (truth.get("_internal") or {}).get("page_type") or {}
        kind = kind if isinstance(kind, str) else kind.get("primary", "article")
        html = gzip.decompress((folder / "html" / f"{file.stem}.html.gz").read_bytes())
        reference = truth["ground_truth"].get("main_content") or ""
        yield (
            html.decode(errors="replace"),
            truth.get("url"),
            kind.replace("category", "collection"),
            reference,
        )


def words_of(text):
    return Counter(re.findall(r"\w+", text.lower()))


def score(markdown, reference):
    """Precision, recall and F1."""
    got, wanted = words_of(IMAGE_OR_ADDRESS.sub(" ", markdown).replace("\\_", "_")), words_of(reference)
    if not (shared := (got & wanted).total()):
        return (float(not got and not wanted),) * 3
    return shared / got.total(), shared / wanted.total(), 2 * shared / (got.total() + wanted.total())


def timed(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


def main(folder, every):
    candidates, parsing, seconds, scores = extractors(), 0, Counter(), defaultdict(list)
    for html, url, kind, reference in pages(folder, every):
        parsing += timed(LexborHTMLParser, html)[1]
        for name, extract in candidates.items():
            markdown, spent = timed(extract, html, url)
            seconds[name] += spent
            scores[name, "all"].append(found := score(markdown, reference))
            scores[name, kind].append(found)
    rows = [
        [
            name,
            kind,
            len(found),
            *(f"{mean(column):.3f}" for column in zip(*found, strict=True)),
            f"{seconds[name] / parsing:.1f}" if kind == "all" else "",
        ]
        for (name, kind), found in sorted(scores.items())
    ]
    print_table(["", "type", "pages", "precision", "recall", "F1", "cost in parses"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--every", type=int, default=1, help="take one page in this many")
    arguments = parser.parse_args()
    main(arguments.benchmark / arguments.split, arguments.every)
