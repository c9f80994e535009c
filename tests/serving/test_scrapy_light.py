from support.crawling import add_app, article
from support.loopback import LoopbackSite
from support.members import secrets_seen_by, sent
from support.pages import PROSE, page
from support.scrapy_project import run_spider


def test_the_light_engine_is_the_same_visitor_as_the_request(site):
    with LoopbackSite() as other, LoopbackSite() as proxy:
        site.routes["/whoami"] = lambda handler: handler.reply(
            handler.headers["Cookie"], headers={"Set-Cookie": "renewed=yes; Path=/"}
        )
        script = f"""const who = await (await fetch("/whoami")).text();
            await fetch("{other.add("/data", "{}")}").catch(() => {{}});
            root.innerHTML = `<h1>${{who}}</h1>{PROSE}`"""
        app, proxied = add_app(site, "/app", "", script=script), site.url("/proxied")
        proxy.add(proxied, page('<script src="/by-proxy.js"></script>'))
        proxy.add(site.url("/by-proxy.js"), f"document.write(`{PROSE}`)", content_type="text/javascript")
        after = {"url": site.add("/after", article("Plain"))}
        result = run_spider(
            {"url": app, "headers": {"X-Api-Key": "secret"}, "cookies": {"session": "ann"}, "then": after},
            {
                "url": proxied,
                "meta": {"proxy": proxy.url("").replace("//", "//ann:pw@"), "jsgate_render": True},
            },
            JSGATE_ENGINE="auto",
            DOWNLOAD_HANDLERS={},
        )
    [shown], [through_proxy] = result.seen[app], result.seen[proxied]
    assert (shown.engine, "<h1>session=ann</h1>" in shown.body, site.paths().count("/app")) == (
        "light",
        True,
        1,
    )
    assert (sent(site, "/whoami", "X-Api-Key"), other.paths(), secrets_seen_by(other)) == (
        ["secret"],
        ["/data"],
        [],
    )
    assert sorted(sent(site, "/after", "Cookie")[0].split("; ")) == ["renewed=yes", "session=ann"]
    assert "The harbour office" in through_proxy.body and "/by-proxy.js" not in site.paths()
    assert {request.headers["Proxy-Authorization"] for request in proxy.requests} == {"Basic YW5uOnB3"}


def test_a_request_whose_agent_the_light_engine_refuses_goes_to_chromium(site):
    url = add_app(site, "/app", "Filled")
    result = run_spider(
        {"url": url, "headers": {"User-Agent": "Mozilla/5.0 (acmebot)"}}, JSGATE_ENGINE="auto"
    )
    assert result.seen[url][0].engine == "chromium"


def test_a_page_is_kept_when_its_proxy_takes_a_token_and_not_a_password(site):
    with LoopbackSite() as proxy:
        url = site.url("/proxied")
        proxy.add(url, article("Plain"))
        meta = {"proxy": proxy.url(""), "jsgate_render": False}
        result = run_spider(
            {"url": url, "headers": {"Proxy-Authorization": "Bearer abc"}, "meta": meta},
            JSGATE_ENGINE="auto",
            DOWNLOAD_HANDLERS={},
        )
    assert [answer.status for answer in result.seen.get(url, [])] == [200]
    assert [request.headers["Proxy-Authorization"] for request in proxy.requests] == ["Bearer abc"]
