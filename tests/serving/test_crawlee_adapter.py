import asyncio
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest
from crawlee import ConcurrencySettings, Request
from crawlee.sessions import SessionPool
from crawlee.storage_clients import MemoryStorageClient
from crawlee.storages import RequestQueue
from support.crawling import add_app, article, json_lines, python
from support.learning import GAIN, add_deceptive_pages
from support.loopback import LoopbackSite
from support.members import add_members_app, secrets_seen_by, sent
from support.pages import SHELL, page

from jsgate.serving.crawlee_adapter import GatedCrawler, GateSettings


def scrape(requests, settings, at_once=4, **options):
    seen = {}

    async def crawl():
        storage = MemoryStorageClient()
        crawler = GatedCrawler(
            settings,
            storage_client=storage,
            request_manager=await RequestQueue.open(name=uuid4().hex, storage_client=storage),
            concurrency_settings=ConcurrencySettings(at_once, at_once, desired_concurrency=at_once),
            max_request_retries=0,
            retry_on_blocked=False,
            configure_logging=False,
            **options,
        )

        @crawler.router.default_handler
        async def note(context):
            assert context.request.url not in seen or context.request.label == "again"
            heading = (await context.parse_with_static_parser()).css("h1::text").get()
            seen[context.request.url] = SimpleNamespace(
                heading=heading, outcome=crawler.outcome(context), headers=context.request.headers
            )

        await crawler.run(requests)
        while urls := await crawler.look_again():
            again = [Request.from_url(url, label="again", always_enqueue=True) for url in urls]
            crawler.gate_stats["asked_again"] += len(again)
            await crawler.run(again, purge_request_queue=False)
        return crawler.gate_stats

    return seen, asyncio.run(crawl())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with LoopbackSite() as site, LoopbackSite() as always, LoopbackSite() as never:

        def refuse_second_visit(handler):
            handler.reply(*(("No robots", 403) if site.paths().count("/once") == 2 else (SHELL, 200)))

        site.routes["/once"] = refuse_second_visit
        site.add("/assets/down-4f9c2a1b.js", "Try later", status=503)
        requests = {
            "article": Request.from_url(site.add("/article", article("Plain"))),
            "app": Request.from_url(add_app(site, "/app", "Filled")),
            "once": Request.from_url(site.url("/once")),
            "spoilt": Request.from_url(site.add("/spoilt", SHELL.replace("index-", "down-"))),
            "refreshed": Request.from_url(
                site.add("/moved", page("Moved"), headers={"Refresh": "0; url=/new"})
            ),
            "denied": Request.from_url(site.add("/denied", page("Forbidden"), status=403)),
            "deep": Request.from_url(site.add("/deep", "<div>" * 100_000)),
            "always": Request.from_url(always.add("/", article("Plain"))),
            "never": Request.from_url(add_app(never, "/app", "Filled")),
            "held": Request.from_url(add_app(site, "/held", "Filled"), user_data={"jsgate_render": False}),
            "table": Request.from_url(
                site.add("/table", article("Plain")), user_data={"jsgate_require": ["td"]}
            ),
            "post": Request.from_url(add_app(site, "/post", "Filled"), method="POST"),
        }
        memory = str(tmp_path_factory.mktemp("memory") / "memory.sqlite")
        settings = GateSettings(
            always_render=[always.url()], never_render=[never.url()], memory=memory, audit_share=0
        )
        seen, stats = scrape(list(requests.values()), settings)
        yield SimpleNamespace(
            site=site, stats=stats, **{name: seen.get(r.url) for name, r in requests.items()}
        )


def test_a_complete_page_is_fetched_once_and_not_rendered(run):
    assert (run.article.heading, run.article.outcome.rendered) == ("Plain", False)
    assert run.site.paths().count("/article") == 1


def test_the_handler_sees_a_shell_only_once_it_is_rendered(run):
    assert run.app.heading == "Filled"
    assert "Kept in the shade" in run.app.outcome.rendering.html


def test_site_rules_and_requests_override_the_gate(run):
    assert (run.always.outcome.rendered, run.never.outcome.rendered) == (True, False)
    assert (run.held.outcome.rendered, run.table.outcome.rendered) == (False, True)


def test_neither_a_refusal_nor_a_post_goes_to_the_browser(run):
    assert (run.site.paths().count("/denied"), run.site.paths().count("/post")) == (1, 1)


def test_the_handler_gets_the_static_page_when_the_gate_or_the_render_fails(run):
    assert run.deep.outcome.decision.reason == "gate_error"
    assert run.once.outcome.not_rendered == "http_status"
    assert (run.spoilt.outcome.rendered, run.spoilt.outcome.not_rendered) == (False, "failed_request")


def test_the_gate_is_given_the_headers(run):
    assert run.refreshed.outcome.decision.redirect_to == run.site.url("/new")


def test_stats_count_decisions_and_what_memory_was_told(run):
    assert (run.stats["action/blocked"], run.stats["reason/never_render"]) == (1, 1)
    assert (run.stats["rendered"], run.stats["observed/render"], run.stats["observed/static"]) == (3, 1, 2)


def test_credentials_stay_at_their_origin_and_the_session_travels_both_ways(site):
    with LoopbackSite() as other:
        secrets = {"Authorization": "Bearer secret", "X-Api-Key": "secret"}
        app = add_members_app(site, "/app", other)

        def leave_on_second_visit(handler):
            if site.paths().count("/leaves") == 1:
                return handler.reply(SHELL)
            return handler.reply("", 302, headers={"Location": other.add("/left", article("Left"))})

        site.routes["/leaves"] = leave_on_second_visit
        login = site.add("/login", article("Plain"), headers={"Set-Cookie": "session=ann; Path=/"})
        urls = [login, app, site.url("/leaves"), site.add("/after", article("Plain"))]
        seen, _ = scrape(
            [Request.from_url(url, headers=secrets) for url in urls],
            GateSettings(),
            at_once=1,
            session_pool=SessionPool(max_pool_size=1),
        )
    assert (seen[app].heading, seen[app].headers["x-api-key"]) == ("session=ann", "secret")
    assert sent(site, "/app", "Authorization") == ["Bearer secret"] * 2
    assert "renewed=app" in sent(site, "/after", "Cookie")[0]
    assert {"/app-frame", "/app-landing", "/left"} <= set(other.paths())
    assert secrets_seen_by(other) == []


def test_one_setting_learns_the_site_and_names_the_pages_to_ask_for_again(site):
    urls = add_deceptive_pages(site, 5)
    # All are decided while the first renders are under way, so some are left static.
    forced = [Request.from_url(url, user_data={"jsgate_render": True}) for url in urls[3:]]
    seen, stats = scrape([*urls[:3], *forced], GateSettings(learn=True, audit_share=0), at_once=5)
    assert [GAIN in seen[url].outcome.rendering.html for url in urls] == [True] * 5
    assert stats["asked_again"] > 0


def test_log_only_renders_nothing(site):
    url = add_app(site, "/app", "Filled")
    seen, stats = scrape([url], GateSettings(log_only=True))
    assert (seen[url].outcome.not_rendered, stats["action/render"], site.paths()) == ("log_only", 1, ["/app"])


def test_the_handler_gets_the_static_page_when_no_browser_starts(site, tmp_path):
    url = add_app(site, "/app", "Filled")
    missing = {"browser_launch_options": {"executable_path": tmp_path / "none"}}
    seen, _ = scrape([url], GateSettings(), playwright_crawler_specific_kwargs=missing)
    assert seen[url].outcome.not_rendered == "browser_error"


def test_the_example_follows_links_that_script_made(site, tmp_path):
    start = site.add("/", article("Home", "/app"))
    add_app(site, "/app", "Filled", "/moved")
    site.add("/moved", page('<script>location.replace("/hidden")</script>'))
    site.add("/hidden", article("Hidden"))
    result = python(Path(__file__).parents[2] / "examples/crawlee_crawler.py", start, cwd=tmp_path)
    rendered = {item["heading"]: item["rendered"] for item in json_lines(result.stdout)}
    assert rendered == {"Home": False, "Filled": True, "Hidden": False}, result.stderr
    assert "Traceback" not in result.stderr
