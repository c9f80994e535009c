import gzip
import random
import zipfile
import zlib
from io import BytesIO

import brotli
import fsspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import ARTICLE

from jsgate.errors import InputError
from jsgate.features.html.limits import MAX_BYTES
from jsgate.files.payloads import zstd
from jsgate.files.warc_reader import BrokenArchiveError, is_archive, read_records, read_responses

URL = "http://harbour.example/"
BODY = ARTICLE.encode()


def record(block, kind="response", url=URL, extra=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n{extra}Content-Length: {len(block)}"
    return f"{head}\r\n\r\n".encode() + block + b"\r\n\r\n"


def http(body=BODY, extra="", status="200 OK"):
    return f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\n{extra}\r\n".encode() + body


def chunked(body):
    pieces = [body[start : start + 300] for start in range(0, len(body), 300)]
    return b"".join(b"%x;note\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\nA: b\r\n\r\n"


def stored(data):
    location = "memory://archive.warc"
    with fsspec.open(location, "wb") as file:
        file.write(data)
    return location


def read(*records):
    return list(read_responses(stored(b"".join(records))))


def read_until_broken(data):
    responses = []
    try:
        responses.extend(read_responses(stored(data)))
    except BrokenArchiveError as error:
        return responses, str(error)
    return responses, None


PACKINGS = {
    "plain": b"".join,
    "a member each": lambda records: b"".join(map(gzip.compress, records)),
    "one member": lambda records: gzip.compress(b"".join(records)),
}
THREE = [record(http(), url=f"{URL}{number}") for number in range(3)]
DICTIONARY = zstd.train_dict([record(http(), url=f"{URL}{number}") for number in range(20)], 2000)


def with_dictionary(records, store=bytes):
    content = store(DICTIONARY.dict_content)
    frames = [zstd.compress(each, zstd_dict=DICTIONARY) for each in records]
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content + b"".join(frames)


def package(members):
    with zipfile.ZipFile(file := BytesIO(), "w") as zipped:
        for name, content in {"datapackage.json": "{}", **members}.items():
            zipped.writestr(name, content)
    return file.getvalue()


def wacz(records):
    return package({"archive/a.warc.gz": gzip.compress(records[0]), "archive/b.warc": b"".join(records[1:])})


ALL_PACKINGS = PACKINGS | {
    "zstd": lambda records: b"".join(map(zstd.compress, records)),
    "zstd with a dictionary": with_dictionary,
    "zstd with a compressed dictionary": lambda records: with_dictionary(records, zstd.compress),
    "wacz": wacz,
    "wacz in wacz": lambda records: package({"crawl-1.wacz": wacz(records)}),
}


@pytest.mark.parametrize("packing", ALL_PACKINGS)
def test_any_packing_reads_alike(packing, tmp_path):
    path = tmp_path / "crawl[1].warc"
    path.write_bytes(ALL_PACKINGS[packing](THREE))
    found = [(r.url, r.status, r.content_type, r.body, r.truncated) for r in read_responses(path)]
    assert found == [(f"{URL}{number}", 200, "text/html", BODY, False) for number in range(3)]


@pytest.mark.parametrize("packing", PACKINGS)
def test_arc_files_read_like_warc(packing):
    legend = b"1 0 test\nURL IP-address Archive-date Content-type Archive-length\n"
    header = b"filedesc://a.arc 0.0.0.0 20240101000000 text/plain %d\n%s\n" % (len(legend), legend)
    entry = b"%s 127.0.0.1 20240101000000 text/html %d\n%s\n" % (URL.encode(), len(http()), http())
    assert [(r.url, r.body) for r in read(PACKINGS[packing]([header, entry, entry]))] == [(URL, BODY)] * 2


ENCODINGS = [
    ("gzip", gzip.compress),
    ("X-GZIP", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=1)),
    ("zstd", zstd.compress),
]


@pytest.mark.parametrize(("name", "compress"), ENCODINGS)
def test_compressed_and_chunked_payloads_are_decoded(name, compress):
    headers = f"Content-Encoding: {name}\r\ntransfer-encoding: Chunked\r\n"
    [response] = read(record(http(chunked(compress(BODY)), headers)))
    assert (response.body, response.truncated, response.error) == (BODY, False, None)


@pytest.mark.parametrize(("name", "compress"), ENCODINGS)
def test_decompression_stops_just_past_the_page_limit(name, compress):
    [response] = read(record(http(compress(b" " * 2 * MAX_BYTES), f"Content-Encoding: {name}\r\n")))
    assert (len(response.body), response.truncated) == (MAX_BYTES + 1, True)


def test_a_body_that_the_archiver_already_decoded_is_kept():
    [response] = read(record(http(BODY, "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n")))
    assert (response.body, response.truncated) == (BODY, False)


def test_an_unreadable_record_fails_alone():
    damaged = record(http(b"\x1f\x8b not gzip", "Content-Encoding: gzip\r\n"))
    assert [response.error for response in read(damaged, record(b"no status line"), record(http()))] == [
        "the body is not valid gzip data",
        "the record holds no HTTP response",
        None,
    ]


@pytest.mark.parametrize(
    "cut",
    [
        record(http(BODY[:100]), extra="WARC-Truncated: length\r\n"),
        record(http(BODY[:100], f"Content-Length: {len(BODY)}\r\n")),
        record(http(chunked(BODY)[:400], "Transfer-Encoding: chunked\r\n")),
        record(http(gzip.compress(BODY)[:400], "Content-Encoding: gzip\r\n")),
    ],
    ids=["declared", "short of its length", "no last chunk", "gzip with no end"],
)
def test_a_truncated_payload_is_marked(cut):
    [response] = read(cut)
    assert response.truncated and response.body and BODY.startswith(response.body)


def test_a_record_past_the_limit_is_not_held_whole_and_the_next_is_read():
    huge, after = read(record(http(b" " * 2 * MAX_BYTES)), record(http()))
    assert huge.truncated and MAX_BYTES < len(huge.body) < 1.2 * MAX_BYTES
    assert after.body == BODY


def test_a_revisit_takes_the_body_with_its_digest_or_says_that_it_has_none():
    digest = "WARC-Payload-Digest: sha1:AAAA\r\n"
    _, with_headers, bare, lost = read(
        record(http(), extra=digest),
        record(http(b"", "Content-Length: 900\r\n", "404 Not Found"), "revisit", URL + "b", digest),
        record(b"", "revisit", URL + "c", digest),
        record(http(b""), "revisit", URL + "d", "WARC-Payload-Digest: sha1:BBBB\r\n"),
    )
    assert (with_headers.url, with_headers.status, with_headers.body) == (URL + "b", 404, BODY)
    assert (bare.url, bare.status, bare.body, bare.error) == (URL + "c", 200, BODY, None)
    assert not with_headers.truncated
    assert "stored elsewhere" in lost.error


def test_responses_and_resources_of_the_web_are_read_and_other_records_are_not():
    moved, resource = read(
        record(b"GET / HTTP/1.1\r\n\r\n", "request"),
        record(b"harbour.example. A 127.0.0.1", url="dns:harbour.example"),
        record(b"log", "resource", "metadata://wget/log"),
        record(http(b"", "Location: /new\r\n", "301 Moved"), url=f"<{URL}>"),
        record(BODY, "resource", extra="Content-Type: text/html\r\n"),
    )
    assert (moved.url, moved.status, moved.location) == (URL, 301, "/new")
    assert (resource.status, resource.content_type, resource.body) == (200, "text/html", BODY)


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_cut_file_yields_what_it_holds_and_says_where_it_broke(packing):
    last = record(http(random.Random(0).randbytes(2000)), url=URL + "last")
    responses, message = read_until_broken(PACKINGS[packing]([*THREE, last])[:-500])
    assert [response.truncated for response in responses] == [False, False, False, True]
    assert "archive.warc is cut short" in message and URL + "last" in message


@given(st.sampled_from(list(ALL_PACKINGS)), st.floats(0.01, 0.99))
def test_wherever_a_file_is_cut_no_partial_body_passes_for_whole(packing, share):
    data = ALL_PACKINGS[packing](THREE)
    responses, message = read_until_broken(data[: int(share * len(data))])
    assert all(response.body == BODY or (response.truncated and message) for response in responses)


@given(st.sampled_from(list(ALL_PACKINGS)), st.integers(0, 6000), st.binary(min_size=1, max_size=8))
def test_damage_raises_nothing_but_the_archive_error(packing, place, noise):
    data = ALL_PACKINGS[packing](THREE)
    place %= len(data)
    responses, _ = read_until_broken(data[:place] + noise + data[place + len(noise) :])
    assert len(responses) <= 3


def test_damage_between_records_is_reported_after_what_precedes_it():
    responses, message = read_until_broken(THREE[0] + b"rubbish\r\n" + THREE[1])
    assert len(responses) == 1 and "damaged after record 1" in message


@pytest.mark.parametrize(
    "data", [BODY, b"one two three four five\n", b"x" * 1_000_000], ids=["html", "text", "line"]
)
def test_another_kind_of_file_is_named_as_such(data):
    with pytest.raises(InputError, match="not a WARC or ARC file"):
        list(read_records(stored(data)))


def test_archives_are_known_by_name():
    assert all(map(is_archive, ["a.WARC", "s3://b/a.warc.zst", "a.wacz", "a.arc.gz"]))
    assert not any(map(is_archive, ["a.zip", "a.html.gz", "warc"]))


def test_a_broken_archive_in_a_wacz_is_named_and_the_others_are_read():
    responses, message = read_until_broken(package({"a.warc": THREE[0][:40], "b.warc": THREE[1]}))
    assert [response.body for response in responses] == [BODY]
    assert message.startswith("a.warc in memory://archive.warc is cut short")
    assert "no WARC file in it" in read_until_broken(package({}))[1]


def test_interim_responses_are_passed_over():
    interim = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
    [response] = read(record(interim), record(interim + http(status="404 Not Found")))
    assert (response.status, response.content_type, response.body) == (404, "text/html", BODY)


def test_a_range_or_a_segment_is_no_whole_page():
    def part(start, end):
        header = f"Content-Range: bytes {start}-{end - 1}/{len(BODY)}\r\n"
        return record(http(BODY[start:end], header, "206 Partial Content"))

    first, middle, whole, segment = read(
        part(0, 100),
        part(100, 200),
        part(0, len(BODY)),
        record(http(BODY[:100]), extra="WARC-Segment-Number: 1\r\n"),
        record(BODY[100:], "continuation", extra="WARC-Segment-Number: 2\r\n"),
    )
    assert [each.truncated for each in (first, middle, whole, segment)] == [True, True, False, True]
    assert (middle.body, "206" in middle.error, first.error) == (b"", True, None)


@pytest.mark.parametrize(
    "reference",
    ["WARC-Refers-To: <urn:uuid:1>", f"WARC-Refers-To-Target-URI: {URL}\r\nWARC-Refers-To-Date: 2024"],
)
def test_a_revisit_finds_the_record_that_it_names(reference):
    *_, revisit = read(
        record(http(), extra="WARC-Record-ID: <urn:uuid:1>\r\nWARC-Date: 2024\r\n"),
        record(http(b"<p>later"), extra="WARC-Record-ID: <urn:uuid:2>\r\nWARC-Date: 2025\r\n"),
        record(http(b"", status="304 Not Modified"), "revisit", URL + "b", reference + "\r\n"),
    )
    assert (revisit.url, revisit.status, revisit.body, revisit.error) == (URL + "b", 200, BODY, None)


def test_the_headers_that_bear_on_a_decision_are_kept():
    [response] = read(record(b"HTTP/1.1 302\nLocation: /caf\xe9\nSet-Cookie: a=1\nRefresh: 0;/\xc3\xa0\n\n"))
    assert response.headers == {"location": "/caf%E9", "refresh": "0;/%C3%A0"}
    assert response.location == "/caf%E9"
