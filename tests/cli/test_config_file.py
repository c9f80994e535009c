import pytest
from click.testing import CliRunner

from jsgate.cli.crawling.crawl import crawl
from jsgate.cli.main import main


def options(tmp_path, text, *flags):
    (tmp_path / "crawl.toml").write_bytes(text.encode())
    return crawl.make_context("crawl", ["--config", str(tmp_path / "crawl.toml"), *flags]).params


def test_a_key_means_what_its_flag_means_however_it_is_spelled(tmp_path):
    text = """\ufeffurls = "example.com"\r
        output = "out"\r
        Max-Pages = "50"\r
        [politeness]\r
        robots = false\r
        delay = 2\r
        revisit_after = "7d"\r
        header = ["From: ann@example.com"]\r
        deny_site = "ads.example.com"\r
    """
    flags = [
        "example.com",
        "-o",
        "out",
        "--max-pages",
        "50",
        "--no-robots",
        "--delay",
        "2",
        "--revisit-after",
        "168h",
    ]
    flags += ["--header", "From: ann@example.com", "--deny-site", "ads.example.com"]
    assert options(tmp_path, text) == options(tmp_path, "", *flags)


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert options(tmp_path, 'output = "~/crawl"')["output"] == tmp_path / "crawl"


def test_a_flag_overrides_its_key(tmp_path):
    given = options(tmp_path, "max_pages = 50\nmax_depth = 2", "-o", "out", "--max-pages", "3")
    assert (given["max_pages"], given["max_depth"]) == (3, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"max_page = 5", "unknown key 'max_page'; did you mean max_pages?"),
        (b"max_pages = 1.5", "max_pages: '1.5' is not a valid integer"),
        (b"max_pages = true", "max_pages: 'True' is not a valid integer"),
        (b"max_pages = [5]", "max_pages: takes one value"),
        (b"max_pages = 5\n[more]\nmax-pages = 6", "max-pages is given twice"),
        (b"exclude = ['']", "exclude: is empty"),
        (b"include = [['a']]", "only strings and numbers"),
        (b"revisit_after = 'weekly'", "revisit_after: 'weekly' is not an age"),
        (b"\ndeny_site = example.com", "line 2"),
        ("delay = 1".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, content, message):
    (tmp_path / "crawl.toml").write_bytes(content)
    result = CliRunner().invoke(
        main, ["crawl", "-o", str(tmp_path), "--config", str(tmp_path / "crawl.toml")]
    )
    assert result.exit_code == 2
    assert "crawl.toml" in result.output
    assert message in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "at least one URL"),
        (["ftp://127.0.0.1/"], "not an http or https URL"),
        (["no-such-seeds.txt"], "no-such-seeds.txt"),
        (["127.0.0.1:1", "--require", "td["], "td["),
        (["127.0.0.1:1", "--exclude", "("], "not a regular expression"),
    ],
)
def test_bad_input_is_refused_before_anything_is_overwritten(tmp_path, arguments, message):
    (tmp_path / "pages.jsonl").write_text("kept")
    result = CliRunner().invoke(main, ["crawl", "-o", str(tmp_path), "--overwrite", *arguments])
    assert (result.exit_code, message in result.output) == (1, True), result.output
    assert (tmp_path / "pages.jsonl").read_text() == "kept"
