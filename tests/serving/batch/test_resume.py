import json
import signal
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import psutil
import pytest
from support.loopback import LoopbackSite
from support.pages import ARTICLE, SHELL
from support.scoring import add_held_page, read_rows, running_score, score, write_archive
from support.service import wait_until

OUT, RESUME = Path("out.jsonl"), Path("out.jsonl.resume")


@pytest.fixture
def interrupt(monkeypatch):
    """Runs a job, with a Ctrl-C after its first batch."""

    def press(steps):
        raise KeyboardInterrupt

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr("jsgate.cli.deciding.score.progress", lambda title, total: nullcontext(press))
            return score(*arguments, code=130)

    return run


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_after_kill_9_no_worker_is_left_and_no_row_is_lost_doubled_or_fetched_again(site):
    stored = write_archive(Path("a.warc.gz"), 200)
    with LoopbackSite("127.0.0.2") as slow:
        held, release = add_held_page(slow)
        quick = [site.add(f"/{number}", SHELL) for number in range(5)]
        Path("urls.txt").write_text("\n".join([held, *quick]))
        job = ("urls.txt", "a.warc.gz", "-o", OUT, "--workers", 2, "--timeout", 120)
        with running_score(*job) as process:
            # The rows behind the slow host are in the file already.
            wait_until(lambda: len(read_rows(OUT)) == 205)
            assert "another jsgate score" in score(*job, code=1).stderr
            workers = psutil.Process(process.pid).children(recursive=True)
            process.kill()
        assert len(workers) >= 2
        wait_until(lambda: all(map(has_ended, workers)))
        OUT.write_bytes(OUT.read_bytes()[:-40])
        release.set()
        assert "206 (205 from an earlier run)" in score(*job).stdout
    assert [row["url"] for row in read_rows(OUT)] == [held, *quick, *stored]
    assert site.paths().count("/0") == 1
    assert not RESUME.exists()


@pytest.mark.slow
def test_a_dead_worker_stops_the_job_with_a_message(site):
    held, release = add_held_page(site)
    with running_score(held, "-o", OUT, "--workers", 2, "--timeout", 120) as process:
        wait_until(lambda: "/held" in site.paths())
        workers = psutil.Process(process.pid).children()
        max(workers, key=lambda worker: worker.pid).send_signal(signal.SIGKILL)
        assert "a worker process died" in process.communicate(timeout=120)[1]
    release.set()
    assert process.returncode == 1
    assert all(map(has_ended, workers))
    assert RESUME.exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_a_job_stopped_inside_an_archive_ends_with_the_bytes_of_an_unbroken_one(interrupt, name):
    write_archive(Path("a.warc.gz"), 150)
    job = ("a.warc.gz", "--budget", 0.1, "--json", "-o")
    score(*job, f"whole-{name}")
    interrupt(*job, name)
    assert 0 < json.loads(score(*job, name, "--workers", 2).stdout)["resumed"] < 150
    assert Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()


def test_changed_settings_or_inputs_are_refused_until_overwrite_is_given(interrupt):
    write_archive(Path("a.warc.gz"), 100)
    interrupt("a.warc.gz", "-o", OUT)
    so_far = OUT.read_bytes()
    assert "--threshold changed" in score("a.warc.gz", "-o", OUT, "--threshold", 0.9, code=1).stderr
    write_archive(Path("a.warc.gz"), 1)
    assert "the inputs changed" in score("a.warc.gz", "-o", OUT, code=1).stderr
    assert OUT.read_bytes() == so_far
    assert json.loads(score("a.warc.gz", "-o", OUT, "--overwrite", "--json").stdout)["resumed"] == 0
    assert len(read_rows(OUT)) == 101


def test_a_finished_result_is_replaced_only_when_asked_and_only_by_a_job_that_can_start():
    Path("a.html").write_text(SHELL)
    Path("b.html").write_text(ARTICLE)
    score("a.html", "-o", OUT)
    assert "--overwrite" in score("b.html", "-o", OUT, code=1).stderr
    score("missing.html", "-o", OUT, "--overwrite", code=1)
    assert "--overwrite" in score("b.html", "-o", OUT, code=1).stderr
    assert [row["url"] for row in read_rows(OUT)] == ["a.html"]
    score("b.html", "-o", OUT, "--overwrite")
    assert [row["url"] for row in read_rows(OUT)] == ["b.html"]


def test_a_later_or_damaged_journal_gets_a_clear_error(interrupt):
    Path("a.html").write_text(SHELL)
    interrupt("a.html", "-o", OUT)
    with closing(sqlite3.connect(RESUME / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "later jsgate" in score("a.html", "-o", OUT, code=1).stderr
    (RESUME / "journal.sqlite").write_bytes(b"damaged" * 1000)
    assert "delete it to start again" in score("a.html", "-o", OUT, code=1).stderr


def test_no_page_is_lost_where_version_1_gave_an_interim_status_a_row(interrupt):
    urls = write_archive(Path("a.warc.gz"), 100)
    interrupt("a.warc.gz", "-o", OUT)
    with closing(sqlite3.connect(RESUME / "journal.sqlite")) as database, database:
        database.execute("PRAGMA user_version = 1")
        database.execute("INSERT INTO rows SELECT item, max(position) + 1, '{\"status\": 103}' FROM rows")
    score("a.warc.gz", "-o", OUT)
    assert [row["url"] for row in read_rows(OUT)] == urls
