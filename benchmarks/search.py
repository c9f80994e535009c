"""Indexing memory and query time of `jsgate search` on a generated crawl, beside a scan of its file.

python benchmarks/search.py [--pages 100000]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from jsgate.serving.crawl.search.index import INDEX, SearchIndex

VOCABULARY = 50_000
WORDS_PER_PAGE = 400
RANKS = (3, 100, 1000, 10_000)


def word(rank: int) -> str:
    return f"w{rank:x}q"


def write_crawl(path: Path, pages: int) -> None:
    """Words follow Zipf's law, as in real text."""
    random, words = np.random.default_rng(0), [word(rank) for rank in range(1, VOCABULARY + 1)]
    shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    with path.open("w") as file:
        for number in range(pages):
            ranks = shares.searchsorted(random.random((20, WORDS_PER_PAGE // 20)) * shares[-1])
            lines = [" ".join([words[rank] for rank in line]) for line in ranks.tolist()]
            row = {
                "url": f"https://site.example/{number}",
                "action": "static",
                "status": 200,
                "rendered": False,
            }
            texts = {"title": lines[0][:40], "text": "\n".join(lines), "markdown": "\n\n".join(lines[5:])}
            print(json.dumps(row | texts), file=file)


def scan(path: Path, wanted: str) -> int:
    """Search without an index. It neither ranks nor cuts snippets, so it is a lower bound."""
    with path.open("rb") as file:
        return sum(wanted in json.loads(line)["text"].lower() for line in file)


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as name:
        folder, memory = Path(name), []
        rows = folder / "pages.jsonl"
        write_crawl(rows, pages)
        index = SearchIndex(folder)
        seconds = cpu_seconds(
            lambda: index.catch_up(lambda _: memory.append(psutil.Process().memory_info().rss)), 1
        )
        quarters = [f"{memory[(len(memory) - 1) * part // 4] / 1e6:.0f}" for part in range(1, 5)]
        sizes = [path.stat().st_size / 1e6 for path in (rows, folder / INDEX)]
        print(f"{pages:,} pages ({sizes[0]:.0f} MB) indexed in {seconds:.0f} s, into {sizes[1]:.0f} MB")
        print(f"memory by quarter: {', '.join(quarters)} MB")
        scanning = cpu_seconds(lambda: scan(rows, word(100)), 3)
        print(f"a scan: {1000 * scanning:.0f} ms")
        queries = [*map(word, RANKS), f"{word(100)} {word(1000)}", f'"{word(100)} {word(30)}"']
        for query in queries:
            seconds = cpu_seconds(lambda query=query: (index.catch_up(), index.search(query)), 5)
            share = "" if " " in query else f", on {scan(rows, query) / pages:.1%} of the pages"
            print(f"{query}{share}: {1000 * seconds:.1f} ms, {scanning / seconds:.0f} times faster")


if __name__ == "__main__":
    main()
