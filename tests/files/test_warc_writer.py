import gzip
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate import InputError
from jsgate.datasets.labelling.captures import read_captures
from jsgate.files import warc_writer
from jsgate.files.warc_reader import read_records, read_responses
from jsgate.files.warc_writer import CaptureWriter


def urls_in(path):
    return [capture.url for capture in read_captures([path])]


def test_only_the_rendered_dom_is_a_conversion_record_and_warcio_check_passes(tmp_path):
    path = tmp_path / "a.warc.gz"
    with CaptureWriter(path) as writer:
        attachments = {"static-text": "é", "rendered-screenshot": b"\x89PNG"}
        writer.write("http://a.test/", b"<p>", rendered="<p>é", attachments=attachments)
        writer.write("http://a.test/empty", b"", status=599)
        writer.write_metadata("not a URL", {"failure": "bad_url"})

    records = list(read_records(path))
    assert [record.type for record in records] == [
        "warcinfo",
        "response", "conversion", "resource", "resource", "metadata",
        "response", "metadata",
        "metadata",
    ]  # fmt: skip
    assert {record.owner_id for record in records[2:6]} == {records[1].headers["WARC-Record-ID"]}
    assert {r.type for r in records if "WARC-Refers-To" in r.headers} == {"conversion", "metadata"}
    assert json.loads(records[-1].block) == {"version": 2, "url": "not a URL", "failure": "bad_url"}
    check = subprocess.run(
        [sys.executable, "-m", "warcio.cli", "check", "-v", path], capture_output=True, text=True
    )
    assert (check.returncode, check.stdout.count("digest pass")) == (0, len(records))


@given(path=st.text(), name=st.text(min_size=1), value=st.text(), body=st.binary())
def test_any_url_header_and_body_make_one_readable_response(tmp_path_factory, path, name, value, body):
    file = tmp_path_factory.mktemp("warc") / "a.warc.gz"
    with CaptureWriter(file) as writer:
        headers = [(f"x-{name}", f"{value}\r\n\r\n"), ("Content-Encoding", "gzip"), ("Content-Length", "999")]
        writer.write(f"http://a.test/{path}\r\nWARC-Type: revisit", body, headers=headers)

    [response] = read_responses(file)
    assert (response.body, response.truncated, response.error) == (body, False, None)


def test_a_file_cut_anywhere_keeps_its_whole_captures_and_takes_new_ones(tmp_path):
    path = tmp_path / "a.warc.gz"
    with CaptureWriter(path) as writer:
        writer.write("http://a.test/1", b"one", rendered="one")
        first_ends = path.stat().st_size
        writer.write("http://a.test/2", b"two", rendered="\r\nWARC-Type: metadata\r\n")
    whole = path.read_bytes()

    for cut in [*range(0, len(whole), 13), first_ends, len(whole) - 1]:
        path.write_bytes(whole[:cut])
        with CaptureWriter(path) as writer:
            writer.write("http://a.test/3", b"three")
        assert urls_in(path) == ["http://a.test/1"] * (cut >= first_ends) + ["http://a.test/3"]


def test_threads_do_not_mix_their_captures(tmp_path):
    urls = [f"http://a.test/{number}" for number in range(50)]
    with CaptureWriter(tmp_path / "a.warc.gz") as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda url: writer.write(url, b"", rendered=url), urls))

    assert {c.url: c.rendered.decode() for c in read_captures([writer.path])} == {url: url for url in urls}


def test_a_second_writer_of_one_file_is_refused(tmp_path):
    with CaptureWriter(tmp_path / "a.warc.gz") as writer:
        writer.write("http://a.test/", b"")
        with pytest.raises(InputError, match="another process"):
            CaptureWriter(writer.path, overwrite=True)

    assert urls_in(writer.path) == ["http://a.test/"]


@pytest.mark.parametrize("content", [b"my notes", gzip.compress(b"WARC/1.0\r\nWARC-Type: warcinfo\r\n")])
def test_a_file_of_another_kind_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "a.warc.gz"
    path.write_bytes(content)

    with pytest.raises(InputError):
        CaptureWriter(path)
    assert path.read_bytes() == content


def test_a_file_of_a_later_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later_release:
        later_release.setattr(warc_writer, "CAPTURE_VERSION", 10)
        CaptureWriter(tmp_path / "a.warc.gz").close()

    with pytest.raises(InputError, match="version 10; upgrade"):
        CaptureWriter(tmp_path / "a.warc.gz")
