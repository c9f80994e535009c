import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support.pages import SHELL
from support.site_pages import MODEL, SITE, article, grown, urls

from jsgate import Gate
from jsgate.memory import SiteMemory

BOAT = '<script src="/js/boats.js"></script><main><h1>Ada</h1><div id="log"></div></main>'


def sample(version, folder, **settings):
    return SiteMemory(
        shutil.copy(Path(__file__).parent / f"site-memory-{version}" / "memory.db", folder), **settings
    )


def test_version_1_opens_with_its_evidence_estimate_and_open_audit(tmp_path):
    long_boat = BOAT.replace("</h1>", "</h1>" + "<p>She was built of larch on oak, and still sails.</p>" * 30)
    with sample(1, tmp_path) as memory:
        report, gate = memory.report(), Gate(MODEL, memory=memory)
        assert (report.observations, report.static_pages, report.audits, report.missed_pages) == (2, 22, 8, 7)
        assert not Gate(MODEL).decide(long_boat, f"{SITE}/boats/new").needs_js
        boat, walk = (gate.decide(long_boat, f"{SITE}/{section}/new") for section in ("boats", "walks"))
        assert (boat.reason, boat.probability > 0.6, walk.needs_js) == ("site_memory", True, True)
        assert gate.observe(f"{SITE}/news/28", article(), article()).audit
        assert memory.faults == 0


def test_version_2_opens_with_its_evidence_repeats_static_pages_and_open_audit(tmp_path):
    """Its pages are found by digests of their traits, so this also fails if a kind of page is read differently."""
    with sample(2, tmp_path, skip_repeats=True, audit_share=0) as memory:
        report, gate = memory.report(), Gate(MODEL, memory=memory)
        assert (report.observations, report.static_pages, report.audits, report.checks) == (9, 25, 5, 1)
        assert gate.decide(article("boats"), f"{SITE}/boats/new").reason == "repeat"
        assert gate.decide(article("news"), f"{SITE}/news/new").probability < 0.01
        assert gate.look_again([f"{SITE}/news/left", f"{SITE}/walks/left"]) == [f"{SITE}/walks/left"]
        assert gate.observe(f"{SITE}/news/audited", article("news"), grown(article("news"))).audit
        assert memory.faults == 0


def test_version_3_opens_with_its_evidence_engines_static_pages_and_open_audit(tmp_path):
    with sample(3, tmp_path, skip_repeats=True, audit_share=0) as memory:
        gate = Gate(MODEL, memory=memory)
        assert (memory.report().observations, memory.report().audits) == (12, 1)
        assert gate.decide(article("boats"), f"{SITE}/boats/new").reason == "repeat"
        assert gate.decide(article("news"), f"{SITE}/news/new", checks=False).probability < 0.01
        assert gate.look_again([f"{SITE}/walks/left"]) == [f"{SITE}/walks/left"]
        apps = [gate.decide(SHELL, url, engines=("light", "chromium")) for url in urls("app/new", 9)]
        assert [decision.next_engine for decision in apps].count("chromium") > 5
        assert gate.observe(f"{SITE}/news/audited", article("news"), grown(article("news"))).audit
        assert memory.faults == 0


def test_a_damaged_old_file_is_left_as_it_is_and_fails_no_decision(tmp_path):
    path = shutil.copy(Path(__file__).parent / "site-memory-2" / "memory.db", tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("UPDATE static_pages SET sketch = x'00'")
        with SiteMemory(path) as memory:
            assert Gate(MODEL, memory=memory).decide(SHELL, SITE).needs_js
            assert "damaged" in memory.fault
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
