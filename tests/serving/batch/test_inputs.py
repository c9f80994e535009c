import gzip
import os
from pathlib import Path

import fsspec
import pytest
from support.loopback import LoopbackSite
from support.pages import ARTICLE, SHELL
from support.scoring import read_rows, score, write_archive

from jsgate.files.warc_writer import CaptureWriter

OUT = Path("out.jsonl")


@pytest.mark.parametrize("workers", [1, 2])
def test_every_listed_url_gets_one_row_in_order_and_a_repeat_is_fetched_once(site, workers):
    with LoopbackSite() as gone:
        dead = gone.url()
    shell, image = site.add("/app", SHELL), site.add("/logo", b"\x89PNG\r\n\x1a\n", content_type="image/png")
    urls = [shell, "not a url", site.add("/", ARTICLE).removeprefix("http://"), shell, dead, image, "=1+1"]
    Path("urls.txt").write_text("\n".join(["# a comment", *urls]))
    score("urls.txt", "-o", OUT, "--workers", workers)
    rows = read_rows(OUT)
    assert [row["url"] for row in rows] == urls
    assert [row["action"] for row in rows] == ["render", None, "static", "render", None, "skip", None]
    assert all(bool(row["error"]) != bool(row["action"]) for row in rows)
    assert rows[1]["reason"] == "bad_url"
    assert site.paths().count("/app") == 1


def test_lists_come_from_standard_input_sitemaps_and_arguments_and_may_overlap(site):
    url = site.add("/app", SHELL)
    Path("sitemap").write_text(f'<?xml version="1.0"?><urlset><url><loc>{url}</loc></url></urlset>')
    score("-", "sitemap", url, "-o", OUT, stdin=f"id;url\r\n1;{url}\r\n")
    assert [(row["action"], row["source"]) for row in read_rows(OUT)] == [
        ("render", "-"),
        ("render", "sitemap"),
        ("render", None),
    ]


def test_the_url_column_can_be_named(site):
    Path("links.csv").write_text(f"from,to\n{site.url('/a')},{site.url('/b')}\n")
    score("links.csv", "--column", "to", "-o", OUT)
    assert [row["url"] for row in read_rows(OUT)] == [site.url("/b")]


def test_a_folder_gives_its_archives_and_pages_whatever_their_names():
    Path("crawl/deep").mkdir(parents=True)
    urls = write_archive(Path("crawl/deep/part-0001"), 2)
    Path("crawl/INDEX.HTM").write_text(SHELL)
    Path("crawl/about").write_text(ARTICLE)
    Path("crawl/old.html.gz").write_bytes(gzip.compress(SHELL.encode()))
    Path(os.fsdecode(b"crawl/z\xff.html")).write_text(SHELL)
    Path("crawl/logo.svg").write_text("<svg/>")
    Path("crawl/notes.txt").write_text("not a page")
    Path("crawl/loop").symlink_to(".")
    Path("crawl/dangling.html").symlink_to("nowhere")
    score("crawl/", "-o", "crawl/out.jsonl")
    assert [(row["url"], row["action"]) for row in read_rows(Path("crawl/out.jsonl"))] == [
        ("crawl/INDEX.HTM", "render"),
        ("crawl/about", "static"),
        (urls[0], "render"),
        (urls[1], "static"),
        ("crawl/old.html.gz", "render"),
        ("crawl/z\\udcff.html", "render"),
    ]


def test_stored_statuses_redirects_and_truncation_are_kept():
    with CaptureWriter("a.warc.gz") as writer:
        writer.write("https://a.example/", b"", status=301, headers=[("Location", "/new")])
        writer.write("https://a.example/new", ARTICLE[:300].encode(), truncated=True)
    result = score("a.warc.gz", "-o", OUT)
    moved, cut = read_rows(OUT)
    assert (moved["status"], moved["redirect_to"], moved["truncated"]) == (
        301,
        "https://a.example/new",
        False,
    )
    assert cut["truncated"]
    assert "Cut short, which can make a page look like an empty shell: 1" in result.stdout


def test_a_cut_archive_yields_what_it_holds_and_says_where_it_broke():
    archive = Path("cut.warc.gz")
    urls = write_archive(archive, 20)
    archive.write_bytes(gzip.decompress(archive.read_bytes()).partition(urls[12].encode())[0])
    after = write_archive(Path("whole.warc.gz"), 2, "b")
    write_archive(Path("empty.warc.gz"), 0)
    result = score("*.warc.gz", "-o", OUT)
    rows = read_rows(OUT)
    assert [row["url"] for row in rows] == [*urls[:12], None, *after]
    assert rows[12]["reason"] == "broken_archive"
    assert urls[11] in rows[12]["error"]
    assert rows[12]["error"] in result.stderr
    assert "empty.warc.gz holds no HTTP response" in result.stderr


def test_inputs_and_outputs_go_through_fsspec(tmp_path):
    urls = write_archive(Path("a.warc.gz"), 3)
    store, bucket = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    store.put_file("a.warc.gz", f"{bucket}/crawl/a.warc.gz")
    score(f"{bucket}/crawl", "-o", f"{bucket}/out.jsonl", "--report", f"{bucket}/report.html")
    store.get_file(f"{bucket}/out.jsonl", str(OUT))
    assert [row["url"] for row in read_rows(OUT)] == urls
    assert b"Which sites" in store.cat(f"{bucket}/report.html")
    assert "exists" in score("a.warc.gz", "-o", f"{bucket}/out.jsonl", code=1).stderr
    assert sorted(map(str, Path().iterdir())) == ["a.warc.gz", "out.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt", "-o", OUT], "no such file"),
        (["empty", "-o", OUT], "holds no WARC"),
        (["nowhere://bucket/a.warc", "-o", OUT], "cannot open"),
        (["urls.csv", "-o", "out.xlsx"], "must end in"),
        (["urls.csv", "-o", "empty"], "is a folder"),
        (["urls.csv", "-o", "./urls.csv", "--overwrite"], "one of the inputs"),
        (["*.csv", "-o", "urls.csv", "--overwrite"], "one of the inputs"),
        (["-o", OUT, "--report", "urls.csv"], "add --overwrite"),
        (["urls.csv", "-o", OUT, "--report", OUT], "different names"),
        (["urls.csv", "-o", OUT, "--require", "//["], "bad selector"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_fetched_or_written(site, arguments, message):
    Path("empty").mkdir()
    Path("urls.csv").write_text(site.url())
    assert message in score(site.url(), *arguments, code=1).stderr
    assert sorted(map(str, Path().iterdir())) == ["empty", "urls.csv"]
    assert not site.requests


def test_a_sitemap_given_by_url_is_fetched_with_the_fetch_options(site):
    page, agents = site.add("/a", SHELL), []

    def sitemap(handler):
        agents.append(handler.headers["User-Agent"])
        handler.reply(f"<urlset><url><loc>{page}</loc></url></urlset>")

    site.routes["/sitemap.xml"] = sitemap
    score(site.url("/sitemap.xml"), "-o", OUT, "--user-agent", "acmebot/1.0")
    assert ([row["url"] for row in read_rows(OUT)], agents) == ([page], ["acmebot/1.0"])
