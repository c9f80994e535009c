import gzip
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.pages import ARTICLE, SHELL, page
from support.scoring import write_archive

from jsgate.cli.main import main
from jsgate.features.html.limits import MAX_BYTES


@pytest.fixture(autouse=True)
def pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("article.html").write_text(ARTICLE)
    Path("shell.html").write_text(SHELL)


def check(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(main, ["check", "--delay", "0", *arguments], stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def rows(*arguments, **options):
    return [json.loads(line) for line in check("--json", *arguments, **options).stdout.splitlines()]


def test_urls_files_and_standard_input_are_decided_in_the_order_given(site):
    Path("saved.html.gz").write_bytes(gzip.compress(SHELL.encode()))
    bare = site.add("/app", SHELL, 404).removeprefix("http://")
    moved = site.add("/old", "", 301, headers={"Location": site.add("/new", ARTICLE)})
    targets = [bare, "article.html", "-", moved, "saved.html.gz", bare]
    found = rows(*targets, stdin=SHELL)
    assert [row["url"] for row in found] == targets
    assert [row["action"] for row in found] == ["render", "static", "render", "static", "render", "render"]
    assert (found[0]["status"], found[3]["final_url"]) == (404, site.url("/new"))


def test_a_failed_target_sets_the_exit_code_and_does_not_stop_the_others(site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    write_archive(Path("crawl.warc.gz"), 1)
    Path("huge.html").write_bytes(b" " * (MAX_BYTES + 1))
    found = rows("missing.html", site.url("/private"), "crawl.warc.gz", "huge.html", "shell.html", code=1)
    assert [row["action"] for row in found] == [None, None, None, None, "render"]
    for row, cause in zip(found, ["No such file", "robots.txt", "jsgate score", "limit"], strict=False):
        assert cause in row["error"]


def test_the_default_output_gives_the_action_the_reason_and_the_explanation():
    [row] = rows("shell.html", "--explain")
    first, second, *rest = check("shell.html", "--explain").stdout.splitlines()
    assert first.split() == ["render", "shell.html"]
    assert second.strip() == f"{row['reason']} (probability {row['probability']:.2f})"
    assert rest[-1].strip() == f"- {row['explanation'][-1]}"


def test_fetch_options_reach_the_site(site):
    check(site.add("/", ARTICLE), "--no-robots", "--user-agent", "harbourbot/1", "--cookie", "a=b")
    [request] = site.requests
    assert (request.headers["User-Agent"], request.headers["Cookie"]) == ("harbourbot/1", "a=b")


def test_a_missing_required_element_means_render_and_a_bad_selector_is_refused():
    [row] = rows("article.html", "--require", "h1", "--require", "//table//td")
    assert (row["action"], row["detail"]) == ("render", "//table//td")
    assert "bad selector" in check("article.html", "--require", "//[", code=1).stderr


def test_a_budget_is_spent_on_the_likeliest_targets():
    found = rows("article.html", "shell.html", "shell.html", "--budget", "0.5")
    assert [row["action"] for row in found] == ["static", "render", "static"]
    assert "one of" in check("shell.html", "--budget", "0.5", "--recall", "0.9", code=1).stderr


def test_a_missing_model_is_one_clear_error():
    assert "no model at" in check("shell.html", "--model", "nowhere", code=1).stderr


def test_dom_prints_the_repaired_document_and_goes_on_after_a_failure():
    result = check("--dom", "missing.html", "-", stdin="<table><tr><td>one</table><b>two", code=1)
    assert "<table><tbody><tr><td>one</td></tr></tbody></table><b>two</b></body>" in result.stdout
    assert "missing.html" in result.stderr


def test_crawled_text_cannot_drive_the_terminal():
    Path("\x1b[2J.html").write_text(page("<p>a\x1b]0;b\x07\x9bc\u202e</p>", '<meta charset="utf-8">'))
    assert "a&#x1b;]0;b&#x7;&#x9b;c&#x202e;" in check("--dom", "\x1b[2J.html").stdout
    assert "\\x1b[2J.html" in check("\x1b[2J.html").stdout
