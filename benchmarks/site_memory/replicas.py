"""Three replicas on Valkey against one on a file: what they find and waste, and what a decision costs.

    python benchmarks/site_memory/replicas.py SITES [--cache FILE] [--orders N]

It starts a server on loopback. Each decision, report and second look goes to a replica drawn at random. The
replicas are gates in one process, each with its own memory object and connections. CPU is that of `decide` in the
recorded order, without the HTTP that the service adds to both sides. The server's figures cover that order too.
"""

import argparse
import random
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from recorded import ORDERS, load
from scoring import HEADINGS, Crawl, score

from jsgate import Gate
from jsgate.features.copy import Copy
from jsgate.memory import SiteMemory

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.valkey import RunningValkey


def crawl(site, order, places, copies, costs):
    """Order 0 parses each page as a service does. The others use `copies`, which only saves time."""

    def visit(page):
        static, after = copies[page.url] if order else (page.static, page.rendered)
        gate, started = deal(gates), time.process_time()
        decision = gate.decide(static, page.url, page.content_type)
        costs.update(cpu=time.process_time() - started, decisions=1, renders=decision.needs_js)
        if decision.needs_js:
            deal(gates).observe(page.url, static, after, page.content_type)
            rendered.add(page.url)

    with ExitStack() as stack:
        gates = [Gate(site.model, memory=stack.enter_context(SiteMemory(place))) for place in places]
        deal, rendered = random.Random(f"{site.group} deal {order}").choice, set()
        untried = {page.url: page for page in site.in_order(order)}
        for page in untried.values():
            visit(page)
        first_sight = set(rendered)
        while again := deal(gates).look_again(untried):
            for url in again:
                visit(untried.pop(url))
        assert not any(gate.memory.faults for gate in gates)
    return Crawl(first_sight, rendered)


def used(client):
    info = client.info("all")
    return Counter(
        scripts=info.get("cmdstat_evalsha", {}).get("calls", 0),
        script_microseconds=info.get("cmdstat_evalsha", {}).get("usec", 0),
        commands=info["total_commands_processed"],
        bytes_in=info["total_net_input_bytes"],
        bytes_out=info["total_net_output_bytes"],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the compared pages and the models between runs")
    parser.add_argument("--orders", type=int, default=ORDERS)
    arguments = parser.parse_args()
    one, three, costs, traffic, sizes = [], [], (Counter(), Counter()), Counter(), {True: [], False: []}
    with RunningValkey() as server:
        client = server.client
        for site in load(arguments.sites, arguments.cache):
            statics = [(page, Copy(page.static, page.url, page.content_type)) for page in site.pages]
            copies = {page.url: (copy, copy.after_render(page.rendered)) for page, copy in statics}
            for order in reversed(range(arguments.orders)):
                spent = (Counter(), Counter()) if order else costs
                with TemporaryDirectory() as folder:
                    one.append((site, crawl(site, order, [Path(folder, "memory.db")], copies, spent[0])))
                client.flushall()
                client.config_resetstat()
                three.append((site, crawl(site, order, [server.address] * 3, copies, spent[1])))
            traffic += used(client)
            for key in client.keys("*}*"):
                sizes[key.endswith(b"evidence")].append(client.memory_usage(key))
    print(f"{'':18}{HEADINGS}\n{'one, on a file':18}{score(one)}\n{'three, on Valkey':18}{score(three)}")
    alone, shared = (1000 * each["cpu"] / each["decisions"] for each in costs)
    print(f"CPU of a decision: {alone:.2f} ms and {shared:.2f} ms, or {shared / alone:.2f} times")
    decisions = costs[1]["decisions"]
    print(f"For each of {decisions:,} decisions, with its share of renders, second looks and connecting:")
    print(", ".join(f"{amount / decisions:.1f} {name}" for name, amount in traffic.items()))
    for name, each in (("notes", sizes[False]), ("sites", sizes[True])):
        print(f"Kept: {len(each):,} {name}, of {sum(each) / len(each):,.0f} bytes each")


if __name__ == "__main__":
    main()
