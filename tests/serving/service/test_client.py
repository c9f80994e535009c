import asyncio
import threading

import pytest
from support.pages import ARTICLE, SHELL, page
from support.service import free_port

from jsgate import Gate, InputError, LimitError, Page
from jsgate.features.copy import Copy
from jsgate.serving.client import AsyncClient, Client, ServiceError
from jsgate.serving.service.limits import MAX_BATCH_PAGES


@pytest.fixture(params=["sync", "async"])
def call(request):
    """`call(url, **settings).verb(...)`, through a fresh client of either kind."""

    class Caller:
        def __init__(self, url, timeout=120, **settings):
            self.settings = {"base_url": url, "timeout": timeout, **settings}

        def __getattr__(self, verb):
            def plainly(*args, **options):
                with Client(**self.settings) as client:
                    return getattr(client, verb)(*args, **options)

            async def awaited(*args, **options):
                async with AsyncClient(**self.settings) as client:
                    return await getattr(client, verb)(*args, **options)

            return plainly if request.param == "sync" else lambda *a, **o: asyncio.run(awaited(*a, **o))

    return Caller


@pytest.fixture
def nowhere():
    return f"http://127.0.0.1:{free_port()}"


RUSSIAN = Page(page("<p>Гавань</p>").encode("koi8-r"), content_type="text/html; charset=koi8-r")
PAGES = [
    Page(SHELL, "https://example.com/?a=1&b=é#top"),
    Page(ARTICLE.encode(), "https://example.com/?a=1&b=é#top", "text/html; x=é\r\nInjected: 1"),
    Page(b"", "https://example.com/", status=302, location="/new?a=1&b=2"),
    Page(b"%PDF-1.7\n\xe2\xe3\xcf\xd3\x00"),
    Page(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"),
    RUSSIAN,
    Page(b"<p>Moved", "https://example.com/", headers={"Refresh": "0; url=/new"}),
    Page(SHELL, status=403, headers={"CF-Mitigated": "challenge", "Set-Cookie": "secret=1"}),
]


@pytest.mark.parametrize("options", [{}, {"explain": True, "require": ("//p[.='Гавань']",)}])
def test_the_client_decides_as_the_gate_does(service, call, options):
    client, expected = call(service.url), Gate().decide_many(PAGES, **options)
    singly = [
        client.decide(
            p.html, p.url, p.content_type, p.status, location=p.location, headers=p.headers, **options
        )
        for p in PAGES
    ]
    assert singly == expected
    assert client.decide_many(PAGES, **options) == expected


def test_more_pages_than_a_batch_come_back_in_order_and_bad_ones_fail_alone(service, call):
    pages = [SHELL, {"html": ARTICLE}] * MAX_BATCH_PAGES
    pages[1:4] = [{"htm": ""}, "<div>" * 100_000, 7]
    results = call(service.url).decide_many(iter(pages))
    assert [result.reason for result in results[1:4]] == ["bad_input", "limit", "bad_input"]
    assert [result.action for result in results[4:]] == ["render", "static"] * (MAX_BATCH_PAGES - 2)


def test_a_batch_takes_pages_in_every_form_that_the_gate_does(service, call):
    pages = [(SHELL, "https://example.com/"), {"html": ARTICLE, "status": None, "depth": 3}]
    assert [result.action for result in call(service.url).decide_many(pages)] == ["render", "static"]


def test_refused_input_raises_as_it_would_in_process(service, call):
    with pytest.raises(InputError, match="list of pages"):
        call(service.url).decide_many(SHELL)
    with pytest.raises(InputError, match="threshold"):
        call(service.url).decide(SHELL, threshold=7)
    with pytest.raises(LimitError):
        call(service.url).decide("<div>" * 100_000)


BOTH = ("light", "chromium")
URL = "https://example.com/"


@pytest.mark.parametrize("engines", [None, "chromium", BOTH])
def test_the_client_names_the_engine_that_the_gate_does(service, call, engines):
    client, gate = call(service.url), Gate()
    for html in SHELL, SHELL.encode(), ARTICLE, Copy(SHELL.encode(), URL), Copy(b"{}", URL, "text/json"):
        options = {"engines": engines, "checks": False}
        assert client.decide(html, **options) == gate.decide(html, **options)
    assert client.decide(SHELL, engines=engines).next_engine == {BOTH: "light"}.get(engines, engines)
    assert call(service.url, engines=engines).decide_many(PAGES) == Gate(engines=engines).decide_many(PAGES)


def test_without_memory_the_client_judges_a_render_as_the_gate_does(service, call):
    static = Copy(SHELL.encode(), URL)
    reports = [
        (SHELL, ARTICLE, {}),
        (SHELL.encode(), SHELL.encode(), {"refused": iter(())}),
        (static, static.after_render(ARTICLE, "https://example.org/moved/"), {}),
        (static, static.after_render(ARTICLE), {"partial": "cpu_limit"}),
        (static, None, {}),
    ]
    before = service.metric("jsgate_engine_choices_total", engine="chromium", after="render")
    seen = []
    for *pair, options in reports:
        options |= {"engine": "light", "engines": BOTH}
        seen.append(call(service.url).observe(URL, *pair, **options))
        assert Gate().observe(URL, *pair, **options) == seen[-1]
    assert (seen[0].next_engine, seen[-1].next_engine) == (None, "chromium")
    assert (seen[0].label, seen[0]["label"], seen[0].get("url")) == ("render", "render", URL)
    climbs = service.metric("jsgate_engine_choices_total", engine="chromium", after="render") - before
    assert climbs == sum(each.next_engine == "chromium" for each in seen)


def test_a_fallback_render_names_the_first_engine(call, nowhere):
    assert call(nowhere, fallback="render").decide(SHELL, engines=BOTH).next_engine == "light"


def test_a_crawlers_proxy_does_not_get_the_calls(service, call, site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url())
    monkeypatch.setenv("no_proxy", "")
    assert call(service.url).decide(SHELL).action == "render"
    assert site.requests == []


@pytest.mark.parametrize("fallback", ["static", "render"])
def test_a_service_that_is_down_gives_the_fallback(call, nowhere, fallback):
    client = call(nowhere, fallback=fallback)
    decisions = [client.decide(SHELL), *client.decide_many([SHELL, ARTICLE])]
    assert [(d.action, d.reason) for d in decisions] == [(fallback, "service_unavailable")] * 3
    assert client.observe("https://example.com/", SHELL, ARTICLE) is None


@pytest.mark.parametrize(
    ("status", "body"), [(503, "{}"), (429, "{}"), (404, "<p>"), (200, "<p>"), (200, "{}"), (200, "[1]")]
)
def test_a_busy_service_or_a_strange_answer_gives_the_fallback(call, site, status, body):
    site.add("/predict", body, status)
    site.add("/predict_batch", body, status)
    assert call(site.url()).decide("").reason == "service_unavailable"
    assert [d.reason for d in call(site.url()).decide_many(["", ""])] == ["service_unavailable"] * 2


def test_a_service_that_hangs_gives_the_fallback(call, site):
    released = threading.Event()
    site.routes["/predict"] = lambda _: released.wait(120)
    assert "Timeout" in call(site.url(), timeout=0.1).decide(SHELL).detail
    released.set()


def test_with_no_fallback_an_outage_raises(call, nowhere):
    with pytest.raises(ServiceError, match="ConnectError"):
        call(nowhere, fallback=None).decide(SHELL)


def test_an_outage_is_logged_once(nowhere, caplog):
    with Client(nowhere) as client:
        client.decide(SHELL)
        client.decide(SHELL)
    assert caplog.text.count("service is unavailable") == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": "localhost:3000"},
        {"base_url": "http://x", "fallback": "no"},
        {"base_url": "http://x", "token": "two\nlines"},
    ],
)
def test_bad_settings_are_refused_at_once(settings):
    with pytest.raises(InputError):
        Client(**settings)
