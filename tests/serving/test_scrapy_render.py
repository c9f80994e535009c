from types import SimpleNamespace

import pytest
from support.crawling import add_app, article
from support.loopback import LoopbackSite
from support.members import add_members_app, secrets_seen_by, sent
from support.pages import page
from support.scrapy_project import run_spider

SECRETS = {"Authorization": "Bearer secret", "X-Api-Key": "secret"}


@pytest.fixture(scope="module")
def run():
    with LoopbackSite() as site, LoopbackSite() as other, LoopbackSite() as proxy:

        def app(path, script="", **options):
            return {"url": add_members_app(site, path, other, script), **options}

        def plain(path, cookie=None, **options):
            return {"url": site.add(path, article("Plain"), headers={"Set-Cookie": cookie}), **options}

        def leave_on_second_visit(handler):
            if site.paths().count("/leaves") == 1:
                return handler.reply(article("Stays"))
            return handler.reply("", 302, headers={"Location": other.add("/left", article("Left"))})

        site.routes["/leaves"] = leave_on_second_visit
        moved = page(f'<script>location.replace("{other.add("/target", article("Target"))}")</script>')
        change = 'document.cookie = "made=1; path=/"; document.cookie = "old=; max-age=0; path=/";'
        change += 'await fetch("/unwanted").catch(() => {});'
        signed_out = plain("/logout", "session=; Max-Age=0; Path=/", then=app("/out"))
        signed_in = app("/in", change, cookies={"old": "1"}, then=plain("/after", then=signed_out))
        proxied = site.url("/proxied")
        proxy.add(proxied, page("<script>document.write(navigator.language)</script>"))
        dutch = {"playwright_context_kwargs": {"locale": "nl"}}
        result = run_spider(
            plain("/login", "session=ann; Path=/; HttpOnly", then=signed_in),
            app("/bob", headers=SECRETS, cookies={"session": "bob"}, meta={"cookiejar": 2, **dutch}),
            app("/raw", headers={"Cookie": "raw=secret"}, meta={"dont_merge_cookies": True}),
            {"url": site.url("/leaves"), "headers": SECRETS, "meta": {"jsgate_render": True}},
            {"url": site.add("/moved", moved), "headers": SECRETS},
            {"url": proxied, "meta": {"proxy": proxy.url(""), "jsgate_render": True, **dutch}},
            USER_AGENT="acmebot",
            PLAYWRIGHT_ABORT_REQUEST="__main__.is_unwanted",
        )
        bodies = {url.rpartition("/")[2]: answers[0].body for url, answers in result.seen.items()}
        yield SimpleNamespace(site=site, other=other, bodies=bodies)


def test_credentials_reach_their_own_origin_from_the_browser(run):
    assert sent(run.site, "/bob", "Authorization") == ["Bearer secret"] * 2
    assert sent(run.site, "/bob-whoami", "X-Api-Key") == ["secret"]
    assert sent(run.site, "/raw-whoami", "Cookie") == ["raw=secret"]


def test_no_frame_fetch_or_redirect_takes_credentials_to_another_origin(run):
    assert {"/bob-frame", "/bob-data", "/bob-landing", "/left", "/target"} <= set(run.other.paths())
    assert secrets_seen_by(run.other) == []


def test_the_user_agent_and_the_abort_rule_of_the_project_hold_in_the_browser(run):
    assert [
        seen.path
        for seen in run.site.requests + run.other.requests
        if seen.headers["User-Agent"] != "acmebot"
    ] == []
    assert "/unwanted" not in run.site.paths()


def test_the_browser_gets_the_jar_of_its_request_alone(run):
    assert "<h1>old=1; session=ann</h1>" in run.bodies["in"]
    assert "<h1>session=bob</h1>" in run.bodies["bob"]


def test_what_a_render_sets_and_deletes_comes_back_to_the_jar(run):
    [cookies] = sent(run.site, "/after", "Cookie")
    assert sorted(cookies.split("; ")) == ["made=1", "renewed=in", "session=ann"]


def test_a_cookie_that_left_the_jar_leaves_the_browser(run):
    assert "<h1>made=1; renewed=in</h1>" in run.bodies["out"]


def test_the_context_keywords_of_a_request_are_kept_with_or_without_a_proxy(run):
    assert "<h2>nl</h2>" in run.bodies["bob"]
    assert "</script>nl" in run.bodies["proxied"]
    assert "<h2>nl</h2>" not in run.bodies["in"]


def test_a_render_after_an_http_redirect_gives_the_other_origin_no_credentials(site):
    with LoopbackSite() as other:
        app = add_app(other, "/app", "Elsewhere")
        result = run_spider({"url": site.add("/", "", 302, headers={"Location": app}), "headers": SECRETS})
    assert "<h1>Elsewhere</h1>" in next(iter(result.seen.values()))[0].body
    _scrapys_own, *from_browser = other.requests
    assert {(seen.headers["X-Api-Key"], seen.headers["Authorization"]) for seen in from_browser} == {
        (None, None)
    }
