import sqlite3
import time
from contextlib import closing

import pytest
from support.site_pages import MODEL, SITE, article, grown, teach, urls, visit

from jsgate import Gate, InputError
from jsgate.memory import SiteMemory, sqlite_store, store

ARTICLE = article()
GROWN = grown(ARTICLE)
NEW = f"{SITE}/boats/new"


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchone()


@pytest.fixture
def place(path):
    return path


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(sqlite_store, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(store, "PAUSE_SECONDS", 0)


def test_memory_works_without_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gate = Gate(MODEL, memory=True)
    teach(gate, "boats", ARTICLE, GROWN)
    assert gate.decide(ARTICLE, NEW).reason == "site_memory"
    assert not list(tmp_path.iterdir())


def test_the_file_holds_no_address_or_text(gate_with, path):
    gate = gate_with()
    for url in urls("boats", 8):
        visit(gate, url, ARTICLE, GROWN)
        gate.decide(article("news"), url + "/news")
    gate.memory.close()
    assert not any(word in path.read_bytes().lower() for word in (b"harbour", b"boat", b"menu"))


def test_a_full_memory_forgets_the_sites_rendered_least_recently(gate_with, path):
    gate = gate_with(max_entries=20, audit_share=0.5)
    for n in range(60):
        for site in ("busy", n):
            gate.observe(f"https://{site}.example/{n}", ARTICLE, GROWN)
        gate.decide(ARTICLE, f"https://unseen.example/{n}")
    remembered = [
        gate.decide(ARTICLE, f"https://{name}.example/").reason == "site_memory" for name in ("busy", 59, 0)
    ]
    assert remembered == [True, True, False]
    assert run_sql(path, "SELECT count(*) FROM evidence")[0] <= 20


def test_notes_beyond_the_limit_go_once_nobody_has_asked_about_them_for_a_week(gate_with, path, monkeypatch):
    gate, start = gate_with(max_entries=5), time.time()
    asked, dropped, late = (urls(f"boats/{name}", 20) for name in ("asked", "dropped", "late"))
    for day, pages in ((0, asked + dropped), (5, []), (10, late)):
        monkeypatch.setattr(time, "time", lambda day=day: start + day * 24 * 3600)
        for url in pages:
            gate.decide(ARTICLE, url, checks=False)
        gate.look_again(asked)
    teach(gate, "boats", ARTICLE, GROWN)
    assert gate.look_again(asked + dropped + late) == asked + late
    assert run_sql(path, "SELECT count(*) FROM notes") == (40,)


def test_a_locked_file_leaves_the_model_alone_until_it_is_free(impatient, gate_with, path, caplog):
    gate, counted = gate_with(), []
    gate.memory.on_fault = lambda: counted.append(1)
    teach(gate, "boats", ARTICLE, GROWN)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert gate.observe(NEW, ARTICLE, GROWN).label == "render"
        assert gate.decide(ARTICLE, NEW) == Gate(MODEL).decide(ARTICLE, NEW)
        assert gate.look_again([NEW]) == []
        gate.release(NEW)
        with pytest.raises(InputError, match="locked"):
            gate.memory.report()
        assert "locked" in gate.memory.fault
    assert gate.memory.faults == len(counted) >= 5
    assert caplog.text.count("the model decides alone") == 1
    assert (gate.decide(ARTICLE, NEW).reason, gate.memory.fault) == ("site_memory", None)


def test_a_report_that_a_full_disk_cannot_take_is_not_called_stored(impatient, gate_with, path):
    gate = gate_with()
    assert teach(gate, "boats", ARTICLE, GROWN).stored
    gate.memory._store._connection.execute("PRAGMA max_page_count = 1")
    stored = [gate.observe(f"https://site{n}.example/", ARTICLE, GROWN).stored for n in range(30)]
    assert not all(stored)
    assert gate.memory.report().observations == 3 + sum(stored)


def test_a_decision_waits_for_one_read_of_the_store(gate_with, monkeypatch):
    gate, reads = gate_with(), []
    teach(gate, "boats", ARTICLE, GROWN)
    read = sqlite_store.SqliteStore.read
    monkeypatch.setattr(sqlite_store.SqliteStore, "read", lambda *given: reads.append(1) or read(*given))
    pages = [(NEW, "boats"), ("https://inland.example/1", "news"), ("https://inland.example/2", "news")]
    reasons = [gate.decide(article(script), url).reason for url, script in pages]
    assert (reasons, len(reads)) == (["site_memory", "check", "content_present"], 3)


def overwrite_tables(path):
    content = path.read_bytes()
    path.write_bytes(content[:100] + b"\xa5" * (len(content) - 100))


@pytest.mark.parametrize(
    "damage",
    [
        overwrite_tables,
        lambda path: path.write_bytes(path.read_bytes()[:1500]),
        lambda path: run_sql(path, "UPDATE evidence SET text = '[[1]]'"),
        lambda path: run_sql(path, "DROP TABLE notes"),
    ],
    ids=["overwritten", "cut", "bad value", "lost table"],
)
def test_a_damaged_file_leaves_the_model_alone_until_it_is_deleted(impatient, gate_with, path, damage):
    earlier = gate_with()
    teach(earlier, "boats", ARTICLE, GROWN)
    earlier.memory.close()
    damage(path)
    gate = gate_with()
    assert gate.decide(ARTICLE, NEW) == Gate(MODEL).decide(ARTICLE, NEW)
    assert gate.observe(NEW, ARTICLE, GROWN).label == "render"
    assert gate.memory.fault
    path.unlink()
    teach(gate, "boats", ARTICLE, GROWN)
    assert gate.decide(ARTICLE, NEW).reason == "site_memory"


def test_a_later_version_is_refused(path):
    SiteMemory(path)
    run_sql(path, "PRAGMA user_version = 4")
    with pytest.raises(InputError, match=r"version 4.*upgrade"):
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
