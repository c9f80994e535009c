import json

import pytest
from click.testing import CliRunner
from support.crawling import article
from support.learning import GAIN, add_deceptive_pages
from support.pages import SHELL, page

from jsgate.cli.crawling.read import read

TRICKS = "\x1b]0;owned\x07\x9b2J\u202e"


def run(*arguments):
    return CliRunner().invoke(read, ["--delay", "0", "--no-learn", *arguments])


def test_one_page_is_printed_as_markdown_alone(site):
    result = run(
        site.add("/", page("<nav><a href=/a>Menu</a></nav><h1>می\u200cروم</h1><pre>a\n\tb\xa0c</pre>"))
    )
    assert (result.exit_code, result.stdout) == (0, "# می\u200cروم\n\n```\na\n\tb\xa0c\n```\n")


def test_pages_come_in_order_and_one_failure_spares_the_rest(site):
    wall, last = site.add("/wall", page("Forbidden"), status=403), site.add("/last", article("Last"))
    result = run(site.add("/first", article("First")), wall, "not a url", site.url("/gone"), last)
    assert result.exit_code == 1
    assert result.stdout.index("# First") < result.stdout.index(f"<!-- {last} -->\n\n# Last")
    assert "Forbidden" not in result.stdout
    assert f"Error: {wall}: blocked (access_denied" in result.stderr
    assert result.stderr.count("Error: ") == 3


def test_json_has_a_line_for_every_url(site, tmp_path):
    urls = [site.add("/", article("Plain")), site.add("/app", SHELL), "not a url"]
    result = run(*urls, "--json", "--engine", "chromium", "--browser", str(tmp_path / "none"))
    plain, shell, bad = rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["url"] for row in rows] == urls
    assert (plain["action"], plain["title"], plain["markdown"][:7], plain["error"]) == (
        "static",
        "Harbour",
        "# Plain",
        None,
    )
    assert (shell["action"], shell["rendered"], shell["not_rendered"]) == ("render", False, "no_browser")
    assert (bad["action"], bad["reason"]) == (None, "bad_input")
    assert "needs a render and got none" in shell["error"]


def test_a_page_that_needs_a_render_and_gets_none_is_an_error(site, tmp_path):
    result = run(site.add("/app", SHELL), "--engine", "chromium", "--browser", str(tmp_path / "none"))
    assert result.exit_code == 1


@pytest.mark.browser
@pytest.mark.parametrize("engine", ["auto", "chromium"])
def test_many_urls_get_a_second_look_before_they_are_printed(site, engine):
    urls = add_deceptive_pages(site, 8)
    result = CliRunner().invoke(read, ["--delay", "0", "--json", "--engine", engine, *urls])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["url"], GAIN in row["markdown"]) for row in rows] == [(url, True) for url in urls]


@pytest.mark.browser
def test_selectors_and_rules_hold_for_the_pages_that_their_patterns_cover(site):
    urls = [site.add(path, article("Plain")) for path in ("/products/1", "/about", "/live/1", "/live/old/1")]
    rules = ["--require", "/products/ => .price", "--always-render", "/live/", "--never-render", "/live/old/"]
    rows = map(json.loads, run(*urls, *rules, "--json").stdout.splitlines())
    assert [row["reason"] for row in rows] == [
        "required_missing",
        "no_script",
        "always_render",
        "never_render",
    ]


def test_a_file_is_an_error_only_if_it_gives_no_text(site):
    text = run(site.add("/a.txt", "High at six", content_type="text/plain"))
    image = run(site.add("/a.png", b"\x89PNG\r\n", content_type="image/png"))
    assert (text.exit_code, text.stdout, image.exit_code) == (0, "High at six\n", 1)


def test_crawled_text_cannot_drive_the_terminal(site):
    url = site.add("/", page(f"<p>{'Words. ' * 400}</p><pre>a{TRICKS}\u2028b</pre>"))
    printed, as_json = run(url).stdout, run(url, "--json").stdout
    assert "a\\u001b]0;owned" in printed
    assert not set(printed + as_json) & set("\x1b\x07\x9b\u202e")
    [line] = as_json.splitlines()
    assert TRICKS in json.loads(line)["markdown"]


def test_a_page_without_main_content_says_so(site):
    result = run(site.add("/", page("<hr hidden>")))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "has no main content" in result.stderr
