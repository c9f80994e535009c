"""The service's CPU cost, latency and memory on corpus pages.

    python benchmarks/service.py CORPUS_FOLDER

The same pages go, in turns, to `decide` in process, to an empty BentoML route and to the three
routes, so that a busy machine slows them all alike. Then 64 connections are held for a minute.
"""

import argparse
import asyncio
import json
import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import aiohttp

from jsgate import Gate
from jsgate.features.html.document import decode
from jsgate.files.warc_reader import read_responses

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))
from support.service import RunningService  # noqa: E402

TURN = 50
JSON = {"Content-Type": "application/json"}


def sample_pages(corpus, count):
    pages = [page for path in sorted(corpus.rglob("*.warc.gz")) for page in read_responses(str(path))]
    return random.Random(0).sample(pages, min(count, len(pages)))


def raw_request(page):
    return "/v1/predict", page.body, {"Content-Type": page.content_type or "text/html"}, {"url": page.url}


def requests_for(pages):
    fields = [{"html": decode(page.body, page.content_type), "url": page.url} for page in pages]
    raw = list(map(raw_request, pages))
    return {
        "empty": raw,
        "raw": raw,
        "json": [("/predict", json.dumps(page), JSON, {}) for page in fields],
        "batch": [("/predict_batch", json.dumps({"pages": fields}), JSON, {})],
    }


def processes(service):
    return [service.process, *service.process.children()]


def cpu_seconds(service):
    return sum(sum(process.cpu_times()[:2]) for process in processes(service))


def percentiles(seconds):
    cuts = statistics.quantiles(seconds, n=100)
    return f"p50 {cuts[49] * 1000:.1f} ms, p99 {cuts[98] * 1000:.1f} ms"


def measure_cost(service, empty, pages, rounds):
    gate, cpu, latency = Gate(), Counter(), defaultdict(list)
    for lap in range(rounds + 1):
        if lap == 1:  # The first lap warms every process up.
            cpu.clear()
            latency.clear()
        for start in range(0, len(pages), TURN):
            turn = pages[start : start + TURN]
            before = time.process_time()
            for page in turn:
                gate.decide(page.body, page.url, page.content_type)
            cpu["decide"] += time.process_time() - before
            for name, requests in requests_for(turn).items():
                server = empty if name == "empty" else service
                before = cpu_seconds(server)
                for path, body, headers, query in requests:
                    sent = time.perf_counter()
                    server.http.post(path, content=body, headers=headers, params=query).raise_for_status()
                    latency[name].append(time.perf_counter() - sent)
                cpu[name] += cpu_seconds(server) - before
    for name, seconds in cpu.items():
        waits = f"   {percentiles(latency[name])}" if name in ("empty", "raw", "json") else ""
        print(f"{name:<7}{seconds * 1000 / rounds / len(pages):6.2f} ms of CPU a page{waits}")
    print(f"raw / (decide + empty): {cpu['raw'] / (cpu['decide'] + cpu['empty']):.2f} (target: at most 1.15)")
    print(f"batch / json: {cpu['batch'] / cpu['json']:.2f} (target: under 1)")


async def hold_connections(service, pages, connections, seconds):
    requests, statuses, latency, memory = cycle(map(raw_request, pages)), Counter(), [], []

    async def call(session):
        while len(memory) < seconds:
            path, body, headers, query = next(requests)
            sent = time.perf_counter()
            async with session.post(path, data=body, headers=headers, params=query) as reply:
                await reply.read()
            latency.append(time.perf_counter() - sent)
            statuses[reply.status] += 1

    async def watch():
        while len(memory) < seconds:
            await asyncio.sleep(1)
            memory.append(sum(process.memory_info().rss for process in processes(service)) / 2**20)

    # httpx spends more CPU on a pool of this size than the server spends on the requests.
    async with aiohttp.ClientSession(
        service.url, connector=aiohttp.TCPConnector(limit=connections)
    ) as session:
        await asyncio.gather(watch(), *(call(session) for _ in range(connections)))
    quarters = [statistics.median(memory[n * seconds // 4 : (n + 1) * seconds // 4]) for n in range(4)]
    rate = len(latency) / seconds
    print(f"{connections} connections for {seconds} s: {rate:.0f} pages/s, {percentiles(latency)}")
    print(f"statuses: {dict(statuses)} (target: no 5xx)")
    print(f"resident memory by quarter: {', '.join(f'{size:.0f}' for size in quarters)} MiB (target: flat)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    pages = sample_pages(options.corpus, options.pages)
    print(f"{len(pages)} pages, {statistics.mean(len(page.body) for page in pages) / 1000:.0f} kB on average")
    baseline = ("empty_service:EmptyService", "--working-dir", HERE)
    with RunningService() as service:
        with RunningService(*baseline, program=("bentoml", "serve")) as empty:
            measure_cost(service, empty, pages, options.rounds)
        asyncio.run(hold_connections(service, pages, 64, options.seconds))


if __name__ == "__main__":
    main()
