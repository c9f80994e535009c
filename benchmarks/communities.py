"""Checks whether `jsgate communities` finds planted cores among a million links, and in how much memory.

python benchmarks/communities.py [--links 1000000] [--targets 100000]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import click

PLANTED = 50
LINKS_PER_PAGE = 10


def write_crawl(path: Path, links: int, targets: int) -> list[tuple[set[str], set[str], bool]]:
    """Write random links, a few targets that every page links to, and planted cores, half of them made by script."""
    random = Random(0)
    pages = [f"https://fan{number}.example/links.html" for number in range(links // LINKS_PER_PAGE)]
    cores, core_of = [], {}
    chosen = random.sample(pages, 8 * PLANTED)
    for number in range(PLANTED):
        fans = set(chosen[8 * number :][: random.randint(3, 8)])
        centres = {f"https://target{n}.example/" for n in random.sample(range(targets), random.randint(3, 8))}
        cores.append((fans, centres, number % 2 == 0))
        core_of |= dict.fromkeys(fans, cores[-1])
    with path.open("w") as file:
        for page in pages:
            _, centres, scripted = core_of.get(page, (set(), set(), False))
            noise = [f"https://target{random.randrange(targets)}.example/" for _ in range(LINKS_PER_PAGE)]
            popular = [f"https://popular{number}.example/" for number in range(3)]
            row = {"url": page, "text": page, "links": [*noise, *popular, *centres]}
            file.write(json.dumps(row | {"js_links": [*centres] if scripted else []}) + "\n")
    return cores


@click.command(help=__doc__)
@click.option("--links", default=1_000_000, help="Random links; popular and planted ones come on top.")
@click.option("--targets", default=100_000, help="With this few, pruning by degree removes almost nothing.")
def main(links: int, targets: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        planted = write_crawl(Path(folder, "pages.jsonl"), links, targets)
        command = [sys.executable, "-m", "jsgate", "communities", folder, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            cores = [json.loads(line) for line in process.stdout]
            usage = os.wait4(process.pid, 0)[2]
    found = [(set(core["fans"]), set(core["centres"]), core["needs_js"]) for core in cores]
    hits = sum(core in found for core in planted)
    print(f"{hits} of {PLANTED} planted cores found exactly, and {len(found) - hits} others")
    print(f"peak memory {usage.ru_maxrss / 1024:.0f} MB (target: 1,000), {usage.ru_utime:.0f} s of CPU")


if __name__ == "__main__":
    main()
