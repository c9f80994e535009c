"""What `decide` costs in bare parses, how that grows with size, and how quickly hostile pages are refused.

A bare parse is selectolax reading the page's bytes, with no decoding or check. All times are CPU times.

Usage: python benchmarks/speed.py CORPUS
"""

import runpy
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from selectolax.lexbor import LexborHTMLParser

from jsgate import Gate, LimitError
from jsgate.cli.terminal import print_table
from jsgate.datasets.labelling.captures import read_captures

HOSTILE = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/shapes.py"))["HOSTILE"]
ROUNDS = 5
TURN = 300


def seconds(action, pages):
    start = time.process_time()
    for page in pages:
        action(page)
    return time.process_time() - start


def one_round(gate, pages):
    """The seconds spent parsing and deciding. The two take turns, so that a busy machine slows both alike."""
    parse = decide = 0
    for at in range(0, len(pages), TURN):
        turn = pages[at : at + TURN]
        parse += seconds(lambda page: LexborHTMLParser(page.body), turn)
        decide += seconds(lambda page: gate.decide(page.body, page.url, page.content_type), turn)
    return parse, decide


def memory(field):
    """Megabytes, from Linux's account of this process."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def alone(pages):
    """The CPU seconds, extra megabytes at the peak, and refusals of deciding these pages in a fresh process."""
    gate = Gate()
    gate.decide("<p>warm</p><script src=a.js></script>", "https://harbour.example/")
    Path("/proc/self/clear_refs").write_text("5")
    before, start, refused = memory("VmRSS"), time.process_time(), 0
    for html in pages:
        try:
            gate.decide(html)
        except LimitError:
            refused += 1
    return time.process_time() - start, memory("VmHWM") - before, refused


def main():
    pages = [capture.response for capture in read_captures([sys.argv[1]])]
    gate = Gate()
    rounds = [one_round(gate, pages) for _ in range(ROUNDS)]
    parse, decide = (1000 * median(times) / len(pages) for times in zip(*rounds, strict=True))
    ratios = sorted(whole / bare for bare, whole in rounds)
    print(f"{len(pages)} pages: a bare parse {parse:.2f} ms, decide {decide:.2f} ms")
    print(f"decide costs {median(ratios):.2f} parses (rounds: {ratios[0]:.2f} to {ratios[-1]:.2f})\n")

    usual = sorted((page.body for page in pages), key=len)[len(pages) // 2 :][:100]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        grown = {
            times: pool.submit(alone, [html * times for html in usual]).result() for times in (1, 3, 10, 30)
        }
        refusals = {name: pool.submit(alone, [make().encode()]).result() for name, make in HOSTILE.items()}
    print_table(
        ("pages of median size, repeated", "time against one", "peak MB", "refused"),
        [(times, f"{cost[0] / grown[1][0]:.1f}", f"{cost[1]:.1f}", cost[2]) for times, cost in grown.items()],
    )
    print(f"\n{sum(cost[2] for cost in refusals.values())} of {len(refusals)} hostile shapes refused")
    for at, unit in enumerate(("s", "MB")):
        name = max(refusals, key=lambda name: refusals[name][at])
        print(f"at most {refusals[name][at]:.2f} {unit} ({name})")


if __name__ == "__main__":
    main()
