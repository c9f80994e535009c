import gzip
import json
import subprocess
import sys
import threading
from collections import Counter
from uuid import uuid4

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from hypothesis import given
from hypothesis import strategies as st
from support.training_rows import row

from jsgate import InputError
from jsgate.files import training_rows
from jsgate.files.training_rows import WHOLE_UP_TO, RowReader, RowWriter


def written(folder, rows):
    writer = RowWriter(folder)
    for each in rows:
        writer.add(each)
    writer.flush()
    return writer


@pytest.mark.parametrize("is_remote", [False, True])
def test_two_writers_share_a_folder_or_an_address(tmp_path, is_remote):
    folder = f"memory://{uuid4().hex}/rows" if is_remote else tmp_path / "rows"
    rows = [row(n, chance=0.02) for n in range(6)]
    written(folder, rows[:2]), written(folder, rows[2:])
    assert sorted(RowReader(folder)) == rows


def test_processes_that_end_without_a_flush_lose_nothing(tmp_path):
    code = f"""
import json, sys
from jsgate.files.training_rows import RowWriter, TrainingRow
writer, row = RowWriter(sys.argv[1]), TrainingRow.from_fields(json.loads({row().to_json()!r}))
for n in range(50):
    writer.add(row._replace(page=f"{{sys.argv[2]}}{{n}}"))
"""
    workers = [subprocess.Popen([sys.executable, "-c", code, tmp_path, name]) for name in "ab"]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert len({each.page for each in RowReader(tmp_path)}) == 100


def test_a_large_site_is_thinned_fairly_and_starts_afresh_each_day(tmp_path):
    large = [row(n, label="static" if n % 2 else "render") for n in range(5000)]
    next_day = [row(n)._replace(time=large[0].time + 86_400) for n in range(WHOLE_UP_TO)]
    written(tmp_path, [*large, *(row(n, "small.example") for n in range(20)), *next_day])
    kept = Counter((each.site, each.time == next_day[0].time, each.label) for each in RowReader(tmp_path))
    assert kept["small.example", False, "render"] == 20
    assert kept["one.example", True, "render"] == WHOLE_UP_TO
    assert all(300 < kept["one.example", False, label] < 550 for label in ("render", "static"))


def test_a_folder_that_breaks_costs_its_rows_and_is_used_again_once_mended(tmp_path, caplog):
    writer = RowWriter(folder := tmp_path / "rows")
    folder.rmdir(), folder.write_text("in the way")
    writer.add(row(1)), writer.flush()
    assert (writer.lost, "1 lost so far" in caplog.text) == (1, True)
    folder.unlink()
    writer.add(row(2)), writer.flush()
    assert list(RowReader(folder)) == [row(2)]


def test_a_store_that_hangs_holds_up_no_caller_and_its_password_is_not_logged(monkeypatch, caplog):
    entered, released = threading.Event(), threading.Event()

    class Hanging(MemoryFileSystem):
        def pipe_file(self, path, value):
            entered.set(), released.wait()

    fsspec.register_implementation("hanging", Hanging, clobber=True)
    monkeypatch.setattr(training_rows, "_FLUSH_SECONDS", 0.05)
    monkeypatch.setattr(training_rows, "_REMOTE_BATCH_SECONDS", 0)
    monkeypatch.setattr(training_rows, "_MOST_WAITING", 5)
    writer = written("hanging://me:secret@store/rows", [row()])
    try:
        assert entered.wait(60)
        for n in range(8):
            writer.add(row(n))
        writer.flush()
    finally:
        released.set()
    assert writer.lost == 3
    assert "hanging://store/rows" in caplog.text and "secret" not in caplog.text


def test_a_place_that_can_never_work_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file/rows", "nonsense://bucket/rows"):
        with pytest.raises(InputError, match="cannot save rows"):
            RowWriter(folder)
    with pytest.raises(InputError, match="no such folder"):
        list(RowReader(tmp_path / "absent"))


@given(st.integers(0, 3000))
def test_a_file_cut_anywhere_gives_its_whole_lines(cut):
    lines = [f"{row(n).to_json()}\n".encode() for n in range(3)]
    folder = f"memory://{uuid4().hex}"
    fsspec.filesystem("memory").pipe_file(f"{folder}/rows.jsonl", b"".join(lines)[:cut])
    assert list(RowReader(folder)) == [row(n) for n in range((cut + 1) // len(lines[0]))]


@pytest.mark.parametrize(
    "change",
    [{"label": "maybe"}, {"chance": 0}, {"chance": "1"}, {"time": 1e99}, {"site": None}, {"format": "1"}]
    + [{"signals": signals} for signals in ({"bundles": 1}, [], row().signals | {"bundles": float("nan")})],
)
def test_a_line_that_training_could_not_use_is_counted_and_passed_over(tmp_path, change):
    bad = json.dumps(json.loads(row(1).to_json()) | change)
    (tmp_path / "rows.jsonl").write_text(f"{bad}\n\n[1]\n\0\0\0\n{row(2).to_json()}\n")
    reader = RowReader(tmp_path)
    assert (list(reader), reader.damaged) == ([row(2)], {"rows.jsonl": 3})


def test_compressed_files_and_those_of_subfolders_are_read_and_a_cut_one_stops_nothing(tmp_path):
    (tmp_path / "machine").mkdir()
    (tmp_path / "machine/b.jsonl.gz").write_bytes(gzip.compress(row(1).to_json().encode()))
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(row(2).to_json().encode())[:100])
    (tmp_path / "a.jsonl").write_text(row(3).to_json() + "\r\n", "utf-16")
    (tmp_path / "README").write_text("Rows of the night's crawl")
    reader = RowReader(tmp_path)
    assert (list(reader), reader.damaged) == ([row(1), row(3)], {"c.jsonl.gz": 1})
