import json

from click.testing import CliRunner
from support.crawling import article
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
    result = run(*urls, "--json", "--browser", str(tmp_path / "none"))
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
    assert "needs a browser" in result.stderr


def test_crawled_text_cannot_drive_the_terminal(site):
    url = site.add("/", page(f"<p>{'Words. ' * 400}</p><pre>a{TRICKS}\u2028b</pre>"))
    printed, as_json = run(url).stdout, run(url, "--json").stdout
    assert "a\\u001b]0;owned" in printed
    assert not set(printed + as_json) & set("\x1b\x07\x9b\u202e")
    [line] = as_json.splitlines()
    assert TRICKS in json.loads(line)["markdown"]


def test_a_page_without_main_content_says_so(site):
    result = run(site.add("/", '<frameset><frame src="/a"></frameset>'))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "has no main content" in result.stderr
