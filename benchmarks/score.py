"""Measures `jsgate score`: its rate, its scaling over processes and its memory.

Usage: python benchmarks/score.py CORPUS
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import click
import psutil
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from jsgate.files.warc_reader import read_responses

CRAWL_PAGES = 3_000_000_000


@dataclass
class Run:
    seconds: float
    cpu: list[float]
    """The CPU seconds of the parent, and then of each child."""
    start_up: float
    """The parent's CPU seconds before it had children."""
    peak_mb: list[float]
    """Resident memory, in the same order. Memory that forks share is counted in each."""


def write_archive(path: Path, pages: Iterable[tuple[str, bytes]]) -> int:
    count = 0
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for url, body in pages:
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(url, "response", BytesIO(body), len(body), http_headers=headers)
            )
            count += 1
    return count


def small_pages(count: int) -> Iterator[tuple[str, bytes]]:
    """Each page is on a site of its own, which is the worst case for the summary."""
    for number in range(count):
        body = f"<p>Page {number} has all of its text.</p>" * 30 if number % 5 else '<div id="root"></div>'
        yield f"https://site{number}.example/", f'{body}<script src="/app.js"></script>'.encode()


def run(archive: Path, workers: int, *options: str) -> Run:
    command = ["score", archive, "-o", archive.with_name("out.jsonl"), "--overwrite", f"--workers={workers}"]
    cpu: dict[int, float] = {}
    peak: dict[int, float] = {}
    start_up, start = 0.0, time.perf_counter()
    job = psutil.Popen([sys.executable, "-m", "jsgate", *command, *options], stdout=subprocess.DEVNULL)
    while job.poll() is None:
        with suppress(psutil.Error):
            family = [job, *job.children()]
            cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            if not start_up and len(family) > 1:
                start_up = cpu[job.pid]
            peak |= {each.pid: max(peak.get(each.pid, 0), each.memory_info().rss / 1e6) for each in family}
        with suppress(psutil.TimeoutExpired):
            job.wait(0.25)
    if job.returncode:
        raise click.ClickException("jsgate score failed")
    return Run(time.perf_counter() - start, list(cpu.values()), start_up, list(peak.values()))


def compare(name: str, archives: Path, pages: int, rounds: int) -> tuple[Run, Run]:
    # The variants take turns and we report the median, because a shared machine's speed drifts.
    turns = [(run(archives, 1), run(archives, 2)) for _ in range(rounds)]
    turns.sort(key=lambda turn: turn[0].seconds / turn[1].seconds)
    one, two = turns[(rounds - 1) // 2]
    print(f"{pages:,} corpus pages in {name}")
    for processes, each in (("1 process", one), ("2 processes", two)):
        print(
            f"  {processes}: {each.seconds:.1f} s, {pages / each.seconds:.0f} pages/s, CPU {sum(each.cpu):.1f} s"
        )
    print(f"  speed-up: {one.seconds / two.seconds:.2f}, with {two.start_up:.1f} s of start-up in both")
    print("  in all rounds:", *(f"{slow.seconds / fast.seconds:.2f}" for slow, fast in turns))
    return one, two


def measure_speed(folder: Path, corpus: Path, copies: int, rounds: int, price: float) -> None:
    archive, parts = folder / "corpus.warc.gz", folder / "parts"
    responses = (response for path in sorted(corpus.rglob("*.warc.gz")) for response in read_responses(path))
    pages = copies * write_archive(archive, ((response.url, response.body) for response in responses))
    parts.mkdir()
    for number in range(copies):
        shutil.copy(archive, parts / f"{number}.warc.gz")
    archive.write_bytes(archive.read_bytes() * copies)
    compare("one WARC", archive, pages, rounds)
    one, two = compare(f"{copies} WARCs", parts, pages, rounds)
    print(f"  the parent's CPU: {1000 * (two.cpu[0] - two.start_up) / pages:.2f} ms a page")
    rate = pages / (one.cpu[0] - two.start_up)
    hours = CRAWL_PAGES / rate / 3600
    print(
        f"3 billion pages at {rate:.0f} pages/s a core: {hours:,.0f} core-hours, "
        f"{hours / 256:.0f} hours on 256 cores, ${hours * price:,.0f} at ${price} a core-hour"
    )


def measure_memory(folder: Path, counts: Iterable[int]) -> None:
    archive = folder / "small.warc.gz"
    for count in counts:
        write_archive(archive, small_pages(count))
        parent, *workers = run(archive, 2, "--budget=0.1").peak_mb
        peaks = f"parent {parent:.0f}, largest worker {max(workers):.0f}"
        print(f"Peak MB for {count:,} small pages with a budget: {peaks}")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["speed", "memory"]))
@click.option("--copies", default=4, help="How often the corpus is repeated in the timed archives.")
@click.option("--rounds", default=3, help="Timed pairs of runs; the median pair is reported.")
@click.option("--price", default=0.04, help="Dollars for a core-hour.")
def main(corpus: Path, only: str | None, copies: int, rounds: int, price: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if only != "memory":
            measure_speed(Path(folder), corpus, copies, rounds, price)
        if only != "speed":
            measure_memory(Path(folder), (10_000, 100_000))


if __name__ == "__main__":
    main()
