from pathlib import Path
from types import SimpleNamespace

import pytest
from scrapy.crawler import Crawler
from scrapy.spiders import Spider
from support.crawling import add_app, article, json_lines, python
from support.learning import GAIN, add_deceptive_pages
from support.loopback import LoopbackSite
from support.pages import ARTICLE, PROSE, SHELL, page
from support.scrapy_project import run_spider
from support.service import RunningService

from jsgate import InputError
from jsgate.datasets.labelling.captures import read_captures
from jsgate.serving.scrapy_middleware import GateMiddleware

TESTS = Path(__file__).parents[1]


def scrape(*requests, **settings):
    """Each request must reach its callback once."""
    result = run_spider(*requests, **settings)
    assert [len(answers) for answers in result.seen.values()] == [1] * len(requests), result.log
    result.seen = {url: answer for url, [answer] in result.seen.items()}
    return result


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One crawl, since each costs a process and a browser."""
    with LoopbackSite() as site, LoopbackSite() as always, LoopbackSite() as never, LoopbackSite() as proxy:

        def refuse_second_visit(handler):
            handler.reply(*((SHELL, 200) if site.paths().count("/once") == 1 else ("No robots", 403)))

        site.routes["/once"] = refuse_second_visit
        site.routes["/stall"] = lambda handler: handler.rfile.read()
        site.add("/target", article("Target"))
        stall = f"""root.innerHTML = `{PROSE}`;
            document.head.append(Object.assign(document.createElement("script"), {{src: "/stall"}}))"""
        site.add("/fresh", article("Fresh"))
        site.add("/assets/down-4f9c2a1b.js", "Try later", status=503)
        site.add("/found", article("Found"))
        proxied = site.url("/proxied")
        proxy.add(proxied, SHELL)
        urls = {
            "article": site.add("/article", article("Plain")),
            "app": add_app(site, "/app", "Café 東京"),
            "stubborn": add_app(site, "/stubborn", "", script="document.body.append('Hello')"),
            "endless": add_app(site, "/endless", "", script="for (;;);"),
            "stalled": add_app(site, "/stalled", "", script=stall),
            "once": site.url("/once"),
            "refreshed": site.add("/refreshed", page("Moved"), headers={"Refresh": "0; url=/fresh"}),
            "spoilt": site.add("/spoilt", SHELL.replace("index-", "down-")),
            "deep": site.add("/deep", "<div>" * 100_000),
            "pdf": always.add("/a.pdf", "%PDF-1.7", content_type="application/pdf"),
            "denied": always.add("/denied", page("Forbidden"), status=403),
            "always": always.add("/", article("Plain")),
            "never": add_app(never, "/app", "Filled"),
            "moved": site.add("/moved", page('<script>location.replace("/target")</script>')),
            "lost": site.add("/lost", page('<script>location.replace("/found")</script>'), status=404),
        }
        special = {
            "kept": {
                "url": site.add("/kept", "", status=301, headers={"Location": "/elsewhere"}),
                "meta": {"handle_httpstatus_list": [301]},
            },
            "forced": {"url": never.add("/forced", article("Plain")), "meta": {"jsgate_render": True}},
            "held": {"url": add_app(site, "/held", "Filled"), "meta": {"jsgate_render": False}},
            "table": {
                "url": site.add("/table", article("Plain")),
                "meta": {"jsgate_require": ["//table//td"]},
            },
            "post": {"url": add_app(site, "/post", "Filled"), "method": "POST"},
            "proxied": {
                "url": proxied,
                "meta": {"proxy": proxy.url("").replace("//", "//ann:secret@"), "jsgate_render": True},
            },
        }
        result = scrape(
            *urls.values(),
            *special.values(),
            JSGATE_ALWAYS_RENDER=[always.url()],
            JSGATE_NEVER_RENDER=never.url(),
            JSGATE_RENDER_TIMEOUT=12,
            HTTPCACHE_ENABLED=True,
            HTTPCACHE_DIR=str(tmp_path_factory.mktemp("cache")),
        )
        urls |= {name: request["url"] for name, request in special.items()}
        seen = {name: result.seen[url] for name, url in urls.items()}
        yield SimpleNamespace(site=site, proxy=proxy, stats=result.stats, **seen)


def test_a_complete_page_is_fetched_once_and_not_rendered(run):
    assert (run.article.action, run.article.rendered) == ("static", False)
    assert run.site.paths().count("/article") == 1


def test_a_shell_reaches_its_callback_rendered_past_the_cache_and_the_duplicate_filter(run):
    assert run.app.rendered
    assert "<h1>Café 東京</h1>" in run.app.body
    assert "Kept in the shade" in run.app.body


def test_a_page_that_stays_a_shell_is_rendered_once(run):
    assert run.stubborn.rendered
    assert run.site.paths().count("/stubborn") == 2


def test_a_page_that_never_finishes_loading_is_read_as_it_stands(run):
    assert run.stalled.rendered
    assert run.site.paths().count("/stalled") == 2


def test_a_request_overrides_the_gate_and_the_site_rules(run):
    assert (run.forced.rendered, run.forced.reason) == (True, "request_override")
    assert (run.held.rendered, run.held.reason) == (False, "request_override")


def test_site_rules_override_the_gate(run):
    assert (run.always.rendered, run.always.reason) == (True, "always_render")
    assert (run.never.rendered, run.never.reason) == (False, "never_render")


def test_no_rule_sends_the_browser_at_a_file_or_a_wall(run):
    assert (run.pdf.action, run.pdf.rendered) == ("skip", False)
    assert (run.denied.action, run.denied.rendered) == ("blocked", False)


def test_a_request_can_require_an_element(run):
    assert (run.table.rendered, run.table.detail) == (True, "//table//td")


def test_a_post_is_not_sent_twice(run):
    assert run.site.paths().count("/post") == 1


def test_a_script_redirect_is_followed_without_the_browser(run):
    assert (run.moved.url, run.moved.rendered) == (run.site.url("/target"), False)


def test_a_script_redirect_on_a_404_page_is_followed(run):
    assert (run.lost.url, run.lost.status) == (run.site.url("/found"), 200)


def test_an_http_redirect_that_the_spider_asked_to_see_is_not_followed(run):
    assert (run.kept.status, run.kept.action) == (301, "redirect")


def test_the_browser_uses_the_request_proxy(run):
    assert run.proxied.rendered
    assert run.proxy.paths().count(run.site.url("/proxied")) == 2
    assert "/proxied" not in run.site.paths()


def test_the_spider_gets_the_static_page_when_the_page_hangs_or_refuses_the_browser(run):
    assert (run.endless.cause, run.endless.rendered) == ("hung", False)
    assert (run.once.cause, run.once.status, run.once.body) == ("http_status", 200, SHELL)


def test_an_app_whose_bundle_was_down_is_not_given_as_rendered(run):
    assert (run.spoilt.rendered, run.spoilt.cause) == (False, "failed_request")


def test_a_refresh_header_is_followed(run):
    assert run.refreshed.url == run.site.url("/fresh")


def test_the_spider_gets_the_static_page_when_the_gate_fails(run):
    assert (run.deep.reason, len(run.deep.body)) == ("gate_error", 500_000)


def test_stats_count_actions_reasons_and_renders(run):
    assert run.stats["jsgate/action/render"] == 10
    assert run.stats["jsgate/reason/request_override"] == 3
    assert run.stats["jsgate/rendered"] == 7
    assert run.stats["jsgate/not_rendered/hung"] == 1


def test_log_only_reports_and_changes_nothing(site):
    app, moved = (
        add_app(site, "/app", "Filled"),
        site.add("/moved", page('<script>location.replace("/x")</script>')),
    )
    plain = site.add("/plain", article("Plain"))
    result = scrape(app, moved, plain, JSGATE_LOG_ONLY="1", JSGATE_REQUIRE="h1, h2", DOWNLOAD_HANDLERS={})
    assert (result.seen[app].action, result.seen[app].detail, result.seen[app].cause) == (
        "render",
        "h1, h2",
        "log_only",
    )
    assert result.seen[plain].action == "static"
    assert sorted(site.paths()) == ["/app", "/moved", "/plain"]
    assert any("INFO: render" in line and app in line for line in result.log.splitlines())


def test_the_spider_gets_the_static_page_when_no_browser_starts(site, tmp_path):
    url = site.add("/", SHELL)
    seen = scrape(url, PLAYWRIGHT_LAUNCH_OPTIONS={"executable_path": str(tmp_path / "none")}).seen[url]
    assert (seen.body, seen.cause) == (SHELL, "browser_error")


@pytest.fixture
def other_site():
    """On another address, so that site memory keeps it apart."""
    with LoopbackSite("127.0.0.2") as server:
        yield server


def test_the_service_decides_and_learns_and_its_outage_costs_no_page(site, other_site, tmp_path):
    app = add_app(site, "/app", "Filled")
    plain = other_site.add("/plain", ARTICLE)
    with RunningService(
        "--memory", tmp_path / "memory.sqlite", "--audit-share", 1, "--token", "t"
    ) as service:
        settings = {"JSGATE_SERVICE": service.url, "JSGATE_TOKEN": "t", "JSGATE_OBSERVE": True}
        result = scrape(app, plain, JSGATE_SAVE_AUDITS=str(tmp_path / "audits"), **settings)
    assert "<h1>Filled</h1>" in result.seen[app].body
    assert (result.stats["jsgate/observed/render"], result.stats["jsgate/observed/static"]) == (1, 1)
    assert [capture.url for capture in read_captures([tmp_path / "audits"])] == [plain]

    seen = scrape(app, DOWNLOAD_HANDLERS={}, **settings).seen[app]
    assert (seen.reason, seen.rendered) == ("service_unavailable", False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"JSGATE_THRESHOLD": "high"}, "JSGATE_THRESHOLD"),
        ({"JSGATE_RENDER_TIMEOUT": 0}, "above 0"),
        ({"JSGATE_MAX_RENDERS": -1}, "0 or more"),
        ({"JSGATE_REQUIRE": ["//td["]}, r"//td\["),
        ({"JSGATE_NEVER_RENDER": ["a.com; b.com"]}, "not a site"),
        ({"JSGATE_SERVICE": "http://127.0.0.1", "JSGATE_SKIP_REPEATS": "1"}, "jsgate serve"),
        ({"JSGATE_SAVE_AUDITS": "audits"}, "needs site memory"),
        ({"JSGATE_SERVICE": "http://127.0.0.1", "JSGATE_MODEL": "model"}, "jsgate serve"),
        ({"JSGATE_SERVICE": "http://127.0.0.1", "JSGATE_RECALL": 0.9, "JSGATE_BUDGET": 0.1}, "one of"),
    ],
)
def test_a_bad_setting_stops_the_crawl_before_it_starts(settings, message):
    with pytest.raises(InputError, match=message):
        GateMiddleware.from_crawler(Crawler(Spider, settings))


def test_one_setting_learns_the_site_and_the_spider_is_told_what_to_ask_for_again(site):
    urls = add_deceptive_pages(site, 5)
    # All are decided while the first renders are under way, so some are left static.
    forced = [{"url": url, "meta": {"jsgate_render": True}} for url in urls[3:]]
    result = run_spider(*urls[:3], *forced, JSGATE_LEARN=True, JSGATE_AUDIT_SHARE=0)
    assert [GAIN in result.seen[url][-1].body for url in urls] == [True] * 5
    assert sum(map(len, result.seen.values())) - 5 == result.stats["jsgate/look_again"] > 0


def test_the_example_takes_each_hash_route_once(site, tmp_path):
    script = """const name = location.hash.slice(2).split(/[?#]/)[0] || "home";
        const links = ["", "one", "two"].flatMap(to => [`#/${to}`, `#/${to}?id=top`, `#/${to}#end`]);
        root.innerHTML = `<h1 id="top">${name}</h1>` + links.map(to => `<a href="${to}">On</a> `).join("");"""
    start = add_app(site, "/docs", "", script=script)
    assert sorted(item["heading"] for item in run_example(start, tmp_path)) == ["home", "one", "two"]


def run_example(start, folder):
    example, output = TESTS.parent / "examples/scrapy_spider.py", folder / "pages.jsonl"
    result = python("-m", "scrapy", "runspider", example, "-a", f"url={start}", "-o", output, cwd=folder)
    assert "Traceback" not in result.stderr
    return json_lines(output.read_text())


def test_the_example_follows_links_that_script_made(site, tmp_path):
    start = site.add("/", article("Home", "http://[bad", "/app"))
    add_app(site, "/app", "Filled", "/hidden")
    site.add("/hidden", article("Hidden"))
    rendered = {item["heading"]: item["rendered"] for item in run_example(start, tmp_path)}
    assert rendered == {"Home": False, "Filled": True, "Hidden": False}
