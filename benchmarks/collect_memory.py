"""Measures the memory of `jsgate collect` and its browsers, from the first pages to the last.

python benchmarks/collect_memory.py [--pages 1000]
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.loopback import LoopbackSite
from support.pages import PROSE, page

QUARTERS = 4


def megabytes(processes):
    """This adds up proportional set sizes, since Chromium's processes share most of their memory."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    pages = parser.parse_args().pages
    quarters = [[] for _ in range(QUARTERS)]
    with LoopbackSite() as site, tempfile.TemporaryDirectory() as folder:
        site.add(
            "/app.js", f"document.body.insertAdjacentHTML('beforeend', {PROSE!r})", 200, "text/javascript"
        )
        site.add("/page", page(f'<!--{PROSE * 100}--><script src="/app.js"></script>'))
        urls = Path(folder, "urls.txt")
        urls.write_text("\n".join(site.url(f"/page?{number}") for number in range(pages)))
        flags = ["-o", folder, "--delay", "0", "--workers", "2"]
        start = time.monotonic()
        collector = psutil.Popen([sys.executable, "-m", "jsgate", "collect", urls, *flags])
        while collector.poll() is None:
            rendered = site.paths().count("/app.js")
            if 0 < rendered < pages:
                sample = megabytes([collector]), megabytes(collector.children(recursive=True))
                quarters[rendered * QUARTERS // pages].append(sample)
            time.sleep(1)
    print(
        f"{pages} pages in {time.monotonic() - start:.0f} s with 2 browsers; median MB by quarter of the run"
    )
    for name, pick in (("jsgate", lambda s: s[0]), ("browsers and driver", lambda s: s[1]), ("total", sum)):
        medians = [statistics.median(map(pick, samples)) for samples in quarters]
        print(f"{name:20}", *(f"{m:6.0f}" for m in medians), f"  last/first {medians[-1] / medians[0]:.2f}")


if __name__ == "__main__":
    main()
