"""Peak memory of sampling a long URL list. Every name resolves to this script's own loopback server.

python benchmarks/sample_memory.py [--urls 3000000]
"""

import asyncio
import os
import resource
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import click

from jsgate.datasets.sampling.candidates import Candidates, Filters, find_candidates
from jsgate.datasets.sampling.probes import Prober
from jsgate.datasets.sampling.sampler import Sample, draw_sample
from jsgate.datasets.sampling.strata import Quotas
from jsgate.files.url_lists import read_urls
from jsgate.web.fetch.addresses import AddressPolicy
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings

SHELL = b'<div id="root" data-reactroot></div><script src="/static/js/main.js"></script>'
ARTICLE = b"<main><p>" + b"The boats come in at six with the catch. " * 40


class Web(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(404 if self.path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(SHELL if "app-" in self.headers["Host"] else ARTICLE)

    def log_message(self, *args: object) -> None:
        pass


def write_list(path: Path, count: int, port: int) -> None:
    """Nearly every URL has a site to itself, which is the worst case for memory. A tenth are shells."""
    random = Random(0)
    with path.open("w") as file:
        for number in range(count):
            host = f"www.{'app' if random.random() < 0.1 else 'site'}-{random.randrange(10 * count)}.test"
            page = "" if random.random() < 0.2 else f"news/2020/a-title-of-the-usual-length-{number}.html"
            file.write(f"http://{host}:{port}/{page}\n")


async def draw(candidates: Candidates) -> Sample:
    settings = FetchSettings(policy=AddressPolicy(resolver=lambda host: ["127.0.0.1"]))
    async with Fetcher(settings) as fetcher:
        return await draw_sample(candidates, Quotas(), Prober(fetcher, None, lambda steps: None))


@click.command(help=__doc__)
@click.option("--urls", default=3_000_000)
def main(urls: int) -> None:
    os.environ["no_proxy"] = "*"
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), Web) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_list(path := Path(folder, "urls.txt"), urls, server.server_port)
        start = time.process_time()
        with find_candidates(read_urls(path), Filters(https_only=False), seed=0) as candidates:
            sample = asyncio.run(draw(candidates))
        server.shutdown()
    suspects = sum(drawn.weight for drawn in sample.urls if drawn.stratum.endswith("suspect"))
    print(f"{urls:,} listed, {candidates.counts.total():,} candidates, {sample.probed:,} probed")
    print(f"{len(sample.urls)} drawn; weighted share of shells {suspects / urls:.1%} (true: 10%)")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory {peak:.0f} MB (target: under 500), {time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main()
