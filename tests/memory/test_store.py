"""What both stores promise."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.service import wait_until
from support.site_pages import MODEL, SITE, article, grown, teach, urls, visit

from jsgate import Gate
from jsgate.memory import SiteMemory, sqlite_store

ARTICLE = article()
GROWN = grown(ARTICLE)
NEW = f"{SITE}/boats/new"


def test_a_gate_given_the_place_reads_what_an_earlier_one_learned(gate_with, place):
    teach(gate_with(), "boats", ARTICLE, GROWN)
    gate = Gate(MODEL, memory=place)
    with gate.memory:
        assert gate.decide(ARTICLE, NEW).reason == "site_memory"


WORKER = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from support.site_pages import MODEL, article, urls, visit
from jsgate import Gate
from jsgate.memory import SiteMemory, sqlite_store

sqlite_store.PATIENCE_SECONDS = 60  # A loaded machine must not pass for a locked file.
with SiteMemory(sys.argv[1], audit_share=0.5) as memory, ThreadPoolExecutor(3) as threads:
    gate = Gate(MODEL, memory=memory)
    decisions = list(threads.map(lambda url: visit(gate, url, article()), urls(f"news/{os.getpid()}", 60)))
    for _ in range(100):
        memory._store.update(1, lambda text: str(int(text or 0) + 1))
    print(sum(decision.needs_js for decision in decisions), memory.faults)
"""


@pytest.mark.slow
def test_processes_and_threads_that_share_a_new_store_lose_no_update(place):
    command, tests = [sys.executable, "-c", WORKER, place], Path(__file__).parents[1]
    workers = [subprocess.Popen(command, cwd=tests, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    renders, faults = map(
        sum, zip(*(map(int, each.communicate(timeout=120)[0].split()) for each in workers), strict=True)
    )
    with SiteMemory(place) as memory:
        report = memory.report()
        assert memory._store.read(1, ())[0] == "300"
    assert (faults, report.observations, report.static_pages) == (0, renders, 180 - renders)
    assert report.audits_answered + report.checks == renders


def test_a_login_in_an_address_makes_no_other_page(gate_with):
    gate = gate_with(audit_share=1)
    gate.decide(ARTICLE, NEW.replace("//", "//ada:secret@"))
    assert gate.observe(NEW, ARTICLE, GROWN).audit


def test_a_second_look_forgets_no_page_however_many_came_after_it(gate_with):
    gate, boats = gate_with(max_entries=10), urls("boats", 450)
    for url in boats:
        gate.decide(ARTICLE, url, checks=False)
    teach(gate, "boats", ARTICLE, GROWN)
    assert gate.look_again(boats) == boats


KILLED = """
import os, sys
from support.site_pages import MODEL, article, urls
from jsgate import Gate

gate = Gate(MODEL, memory=sys.argv[1])
gate.memory.audit_share = 0
for url in urls("boats", 8):
    gate.decide(article(), url)
assert gate.memory.report().checks == 1
os.kill(os.getpid(), 9)
"""


@pytest.mark.slow
def test_the_check_of_a_run_that_was_killed_does_not_block_the_next_run(gate_with, place, monkeypatch):
    assert (
        subprocess.run([sys.executable, "-c", KILLED, place], cwd=Path(__file__).parents[1]).returncode == -9
    )
    monkeypatch.setattr(sqlite_store, "_PROCESS_STARTED", time.time())
    resumed, boats = gate_with(), urls("boats", 8)[3:]
    assert wait_until(lambda: resumed.look_again(boats), 30) == boats[:1]
    assert visit(resumed, boats[0], ARTICLE, GROWN).reason == "check"
    assert resumed.look_again(boats) == boats[1:]
