import gzip
import zipfile

import pyarrow as pa
import pytest
from click.testing import CliRunner
from support.pages import ARTICLE, NAV, PROSE, SHELL

from jsgate.cli.main import main
from jsgate.datasets.labelling import labeller
from jsgate.datasets.labelling.reviews import save_review
from jsgate.datasets.labelling.tables import read_table
from jsgate.features.extract import EXTRACTOR_VERSION, extract
from jsgate.features.html.limits import MAX_BYTES
from jsgate.files.warc_writer import CaptureWriter

URL = "https://www.harbour.example/"


@pytest.fixture
def writer(tmp_path):
    with CaptureWriter(tmp_path / "captures.warc.gz") as writer:
        writer.write(URL + "app", SHELL.encode(), rendered=ARTICLE)
        writer.write(URL + "news", ARTICLE.encode(), rendered=ARTICLE)
        writer.write(URL + "alone", ARTICLE.encode())
        yield writer


def run(folder, *options, inputs=""):
    arguments = ["label", folder / inputs, "-o", folder / "t.parquet", *options]
    return CliRunner().invoke(main, list(map(str, arguments)))


def label(folder, *options, **where):
    result = run(folder, *options, **where)
    assert result.exit_code == 0, result.output
    return {row.url.rpartition("/")[2]: row for row in read_table(folder / "t.parquet")}


def test_each_page_gets_a_row_with_its_label_site_gains_and_features(writer, tmp_path):
    rows = label(tmp_path)
    app = rows["app"]
    assert (app.label, app.group, app.origin, app.evidence) == (
        "render",
        "harbour.example",
        "automatic",
        "rendered",
    )
    assert (app.static_words, app.text_gain, app.new_links) == (0, 1, 6)
    assert app.features == extract(SHELL, URL + "app")
    assert (app.main_gain, app.extractor) == (1, EXTRACTOR_VERSION)
    assert app.fetched_at.year >= 2025
    assert rows["news"].label == "static"
    assert (rows["alone"].label, rows["alone"].unusable) == (None, "no rendered copy")


def test_a_page_that_failed_is_unusable_and_never_static(writer, tmp_path):
    writer.write_metadata("harbour.example/gone", {"failure": "timeout"})
    writer.write(URL + "hung", SHELL.encode(), metadata={"failure": "timeout"})
    writer.write(URL + "cut", ARTICLE.encode()[:99], truncated=True, rendered=ARTICLE)
    writer.write(URL + "denied", ARTICLE.encode(), status=403, rendered=ARTICLE)
    writer.write(URL + "huge", b" " * (MAX_BYTES + 1), rendered=ARTICLE)
    writer.write(URL + "api", ARTICLE.encode(), rendered=ARTICLE, metadata={"refused": [["xhr", URL]]})
    writer.write(URL + "route", SHELL.encode(), status=404, rendered=ARTICLE)
    rows = label(tmp_path)
    assert {name: row.unusable for name, row in rows.items() if not row.label} == {
        "alone": "no rendered copy",
        "gone": "failed fetch",
        "hung": "failed render",
        "cut": "truncated",
        "denied": "failed fetch",
        "huge": "past a limit",
        "api": "requests unanswered",
    }
    assert (rows["route"].label, rows["gone"].group) == ("render", "harbour.example")


def test_a_page_captured_again_keeps_its_last_label(writer, tmp_path):
    writer.write(URL + "app", ARTICLE.encode(), rendered=ARTICLE)
    writer.write_metadata(URL + "app", {"failure": "timeout"})
    assert "left out 2 repeated captures" in run(tmp_path).stderr
    assert label(tmp_path)["app"].label == "static"


def test_the_labels_file_groups_any_page_and_labels_those_never_rendered(writer, tmp_path):
    (tmp_path / "labels.csv").write_text(
        "\ufeffOur pages\r\nURL;Group;Label;Evidence;Stack\r\n"
        f"{URL}app;port;static;guess;vue\r\n\r\nWWW.harbour.example/alone;port;Blocked;model-labelled;\r\n"
        "https://elsewhere.example/;other;;;\r\n"
    )
    assert "1 rows of" in run(tmp_path, "--labels", tmp_path / "labels.csv").stderr
    rows = label(tmp_path, "--labels", tmp_path / "labels.csv")
    assert [(row.group, row.label, row.evidence, row.stack, row.origin) for row in rows.values()] == [
        ("port", "render", "rendered", "vue", "automatic"),
        ("port", "static", "rendered", "", "automatic"),
        ("port", "blocked", "model-labelled", "", "labels"),
    ]


@pytest.mark.parametrize(
    ("csv", "message"),
    [
        ("url,label\na.example,maybe", "line 2: the label 'maybe' is none of"),
        ("url,label\na.example,render\nhttps://a.example/,static", "line 3 contradicts"),
        ("url,label\nno address,render", "line 2: 'no address' is not a URL"),
        ("url,verdict\na.example,render", "needs a group, label or file column"),
    ],
)
def test_a_faulty_labels_file_is_refused_by_line(csv, message, writer, tmp_path):
    (tmp_path / "labels.csv").write_text(csv)
    result = run(tmp_path, "--labels", tmp_path / "labels.csv")
    assert result.exit_code == 1 and message in result.stderr


def test_plain_files_are_labelled_and_take_their_url_from_the_labels_file(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.static.html").write_text(SHELL)
        (tmp_path / f"{name}.rendered.html").write_text(ARTICLE)
    (tmp_path / "labels.csv").write_text(f"file,url\na.static.html,{URL}app\n")
    assert "1 files have no site" in run(tmp_path, "--labels", tmp_path / "labels.csv").stderr
    rows = label(tmp_path, "--labels", tmp_path / "labels.csv")
    assert (rows["app"].label, rows["app"].group) == ("render", "harbour.example")
    assert (rows["b.static.html"].label, rows["b.static.html"].new_links) == ("render", 6)


def test_thresholds_can_be_set(writer, tmp_path):
    writer.write(URL + "menu", PROSE.encode(), rendered=NAV + PROSE)
    assert label(tmp_path)["menu"].label == "render"
    assert label(tmp_path, "--new-links", 13)["menu"].label == "static"


@pytest.mark.parametrize("inputs", ["", "captures.warc.gz"])
def test_a_review_overrides_the_rule_and_is_recorded_as_the_origin(inputs, writer, tmp_path):
    save_review(tmp_path, URL + "app", "static")
    save_review(tmp_path, URL + "news", "unsure")
    app, news, _ = label(tmp_path, inputs=inputs).values()
    assert (app.label, app.automatic_label, app.origin) == ("static", "render", "review")
    assert (news.label, news.unusable, news.origin) == (None, "reviewer unsure", "review")


def test_several_processes_write_the_same_table_as_one(writer, tmp_path):
    for number in range(50):
        writer.write(f"{URL}{number}", (SHELL if number % 3 else ARTICLE).encode(), rendered=ARTICLE)
    assert list(label(tmp_path, "--workers", 2).values()) == list(label(tmp_path, "--workers", 1).values())


def test_a_file_that_is_no_table_is_replaced_only_on_request(writer, tmp_path):
    (tmp_path / "t.parquet").write_text("mine")
    assert "--overwrite" in run(tmp_path).stderr
    assert (tmp_path / "t.parquet").read_text() == "mine"
    assert len(label(tmp_path, "--overwrite")) == 3


def test_finding_no_pages_is_an_error_that_writes_nothing(tmp_path):
    result = run(tmp_path)
    assert result.exit_code == 1 and "found no pages" in result.stderr
    assert not (tmp_path / "t.parquet").exists()


def test_an_unexpected_error_fails_its_page_alone(writer, tmp_path, monkeypatch, caplog):
    features_of = labeller.features_of
    monkeypatch.setattr(
        labeller, "features_of", lambda survey: 1 / 0 if "app" in survey.url else features_of(survey)
    )
    rows = label(tmp_path)
    assert (rows["app"].unusable, rows["news"].label) == ("unexpected error", "static")
    assert URL + "app" in caplog.text and "ZeroDivisionError" in caplog.text


def test_faulty_metadata_fails_its_page_alone(writer, tmp_path):
    writer.write(URL + "odd", ARTICLE.encode(), rendered=ARTICLE, metadata={"refused": 3})
    assert f"the metadata record of {URL}odd is not valid" in run(tmp_path).stderr
    rows = label(tmp_path)
    assert (rows["odd"].unusable, rows["news"].label) == ("failed render", "static")


def test_a_part_of_a_page_gets_no_label(writer, tmp_path):
    for name, start in (("head", 0), ("middle", 100)):
        headers = [("Content-Type", "text/html"), ("Content-Range", f"bytes {start}-{start + 98}/5000")]
        writer.write(URL + name, ARTICLE.encode()[:99], status=206, headers=headers, rendered=ARTICLE)
    rows = label(tmp_path)
    assert (rows["head"].unusable, rows["middle"].unusable) == ("truncated", "truncated")


def test_a_refresh_header_makes_a_redirect(writer, tmp_path):
    headers = [("Content-Type", "text/html"), ("Refresh", "0; url=/news")]
    writer.write(URL + "moved", b"<p>Moved", headers=headers, rendered=ARTICLE)
    assert label(tmp_path)["moved"].label == "redirect"


@pytest.mark.parametrize("name", ["crawl.WACZ", "crawl.warc.zst"])
def test_packed_archives_are_found_in_a_folder(name, writer, tmp_path):
    (folder := tmp_path / "packed").mkdir()
    warc = (tmp_path / "captures.warc.gz").read_bytes()
    if name.endswith("zst"):
        (folder / name).write_bytes(pa.compress(gzip.decompress(warc), "zstd", asbytes=True))
    else:
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("archive/data.warc.gz", warc)
    assert [row.label for row in label(folder).values()] == ["render", "static", None]


def test_files_left_out_an_empty_list_and_groups_alike_but_for_case_are_told(writer, tmp_path):
    for name in ("crawl.tar", ".DS_Store", "failures.jsonl"):
        (tmp_path / name).touch()
    (labels := tmp_path / "labels.csv").write_text("url,group\n")
    assert run(tmp_path, "--labels", labels).stderr.splitlines() == [
        f"Warning: {labels} lists no page",
        f"Warning: left out as neither HTML nor an archive: {tmp_path / 'crawl.tar'}",
    ]
    labels.write_text(f"url,group\n{URL}app,Port\n{URL}news,port\n")
    assert "the groups 'Port' and 'port' differ only by case" in run(tmp_path, "--labels", labels).stderr


def test_an_xhtml_file_is_read_as_xml(tmp_path):
    start = '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"'
    (tmp_path / "a.static.xhtml").write_text(f"{start}/></head><body>{PROSE}</body></html>")
    (tmp_path / "a.rendered.xhtml").write_text(f"{start}></script></head><body>{PROSE}</body></html>")
    assert label(tmp_path)["a.static.xhtml"].label == "static"
