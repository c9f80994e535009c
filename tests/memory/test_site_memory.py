import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate import InputError
from jsgate.memory.audits import MAX_DEBT
from jsgate.memory.evidence import Evidence, combine
from jsgate.memory.site_memory import Place, SiteMemory


def place(n=0, site="harbour.example", template="boats"):
    return Place(f"https://{site}/{template}/{n}", site, template)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchone()


SHARES = st.floats(0, 1)


@given(SHARES, st.lists(st.tuples(SHARES, st.booleans()), max_size=40), SHARES)
def test_a_render_that_gained_never_counts_for_less_than_one_that_did_not(probability, history, last):
    before = Evidence()
    for render in history:
        before = before.after(*render)
    low, high = (combine(probability, *[before.after(last, gained)] * 2) for gained in (False, True))
    assert 0 <= low <= high <= 1


@pytest.mark.parametrize("probability", [0, 0.001, 0.2])
def test_one_render_that_gained_outweighs_a_confident_model(probability):
    seen = Evidence().after(probability, True)
    assert combine(probability, seen, seen) >= 0.5


def test_memory_follows_a_site_that_changes(path):
    with SiteMemory(path) as memory:
        for needed_js in [True] * 200 + [False] * 12:
            memory.learn(place(), 0.5, needed_js)
        assert memory.adjust(place(), 0.5) < 0.3


@pytest.mark.parametrize("templates", [1, 300])
def test_audits_keep_to_their_share_however_many_templates_are_new(path, templates):
    with SiteMemory(path, audit_share=0.05) as memory:
        audits = sum(memory.draw_audit(place(n, template=str(n % templates))) for n in range(3000))
    assert audits == pytest.approx(150, abs=MAX_DEBT + 25)


def test_a_template_that_was_never_rendered_is_audited_early(path):
    with SiteMemory(path, audit_share=1e-9) as memory:
        memory.learn(place(template="seen"), 0.1, False)
        assert not any(memory.draw_audit(place(n, template="seen")) for n in range(6))
        assert [memory.draw_audit(place(n)) for n in range(6)] == [False] * 4 + [True, False]


def test_the_estimate_is_not_misled_by_where_audits_were_aimed(path):
    """Small new templates are audited far more often than the large one, and all of them need JavaScript."""
    rng, missed = random.Random(0), 0
    with SiteMemory(path, audit_share=0.1) as memory:
        for n in range(6000):
            small = n % 4 == 0
            page = place(n, template=str(n // 20) if small else "large")
            needed_js = small or rng.random() < 0.05
            if memory.draw_audit(page):
                memory.close_audit(page.url, needed_js)
            else:
                missed += needed_js
        report = memory.report()
    assert report.static_pages + report.audits == 6000
    assert report.audits_needing_js / report.audits_answered > 0.5
    assert report.missed_share_low < missed / report.static_pages < report.missed_share_high < 0.35
    assert report.missed_pages == pytest.approx(missed, rel=0.25)


def test_an_unusable_audit_is_closed_without_entering_the_estimate(path):
    with SiteMemory(path, audit_share=1) as memory:
        memory.draw_audit(place())
        assert memory.close_audit(place().url, None)
        assert (memory.report().audits_answered, memory.report().missed_pages) == (0, None)


def test_a_full_memory_forgets_what_it_used_least_recently(path):
    with SiteMemory(path, audit_share=1, max_entries=10) as memory:
        for n in range(100):
            memory.learn(place(site="busy.example"), 0.1, True)
            memory.learn(place(site=f"{n}.example"), 0.1, True)
            memory.draw_audit(place(site=f"{n}.example"))
        remembered = [memory.adjust(place(site=f"{name}.example"), 0.1) > 0.1 for name in ("busy", 99, 0)]
    assert remembered == [True, True, False]
    assert run_sql(path, "SELECT (SELECT count(*) FROM places), count(*) FROM open_audits") == (10, 10)


WORKER = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from jsgate.memory.site_memory import Place, SiteMemory

def one_page(n):
    page = Place(f"https://harbour.example/{os.getpid()}/{n}", "harbour.example", "boats")
    memory.draw_audit(page)
    memory.learn(page, 0.1, True)
    return memory.close_audit(page.url, True)

with SiteMemory(sys.argv[1], audit_share=1) as memory, ThreadPoolExecutor(3) as threads:
    assert all(threads.map(one_page, range(60)))
"""


def test_processes_and_threads_that_share_a_new_file_lose_no_count(path):
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, path]) for _ in range(3)]
    assert [worker.wait(120) for worker in workers] == [0] * 3
    with SiteMemory(path) as memory:
        report = memory.report()
    assert (report.observations, report.audits, report.audits_needing_js) == (180, 180, 180)


def test_a_later_version_is_refused(path):
    SiteMemory(path)
    run_sql(path, "PRAGMA user_version = 2")
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        SiteMemory(path)


def test_another_file_is_refused_and_left_as_it_was(path, tmp_path):
    run_sql(path, "CREATE TABLE orders (id)")
    notes = tmp_path / "notes.txt"
    notes.write_text("high water at six\n" * 50)
    for file, cause in ((path, "not jsgate's site memory"), (notes, "not a database")):
        before = file.read_bytes()
        with pytest.raises(InputError, match=cause):
            SiteMemory(file)
        assert file.read_bytes() == before


@pytest.mark.parametrize("settings", [{"audit_share": 2}, {"audit_share": float("nan")}, {"max_entries": 0}])
def test_settings_out_of_range_are_refused(path, settings):
    with pytest.raises(InputError):
        SiteMemory(path, **settings)
