import asyncio
from contextlib import closing

import pytest
from support.pages import ARTICLE, PROSE, SHELL, page

from jsgate import Decision, Page
from jsgate.memory.site_memory import SiteMemory
from jsgate.serving.crawler_gate import CrawlerGate, GateSettings
from jsgate.web.rendering import RenderError, Rendering

URL = "https://harbour.example/boats"


@pytest.mark.parametrize(
    ("static", "rendered", "failed", "label"),
    [
        (ARTICLE, ARTICLE, "/boats.json", "unusable"),
        (ARTICLE, ARTICLE, "/analytics", "static"),
        (SHELL, page(PROSE), "/boats.json", "render"),
    ],
    ids=["data lost", "tracker lost", "gained all the same"],
)
def test_a_render_whose_data_never_arrived_teaches_nothing(tmp_path, static, rendered, failed, label):
    memory, audits, counts = tmp_path / "memory.db", tmp_path / "audits", []
    rendering = Rendering(rendered, URL, True, (("fetch", URL + failed),), (), ())
    settings = GateSettings(memory=str(memory), save_audits=str(audits))
    with closing(CrawlerGate(settings, counts.append)) as gate:
        asyncio.run(gate.rendered(Page(static, URL), Decision("render", 0.1, "audit"), rendering))
    assert counts == ["rendered", f"observed/{label}"]
    with SiteMemory(memory) as learnt:
        assert learnt.report().observations == len(list(audits.iterdir())) == (label != "unusable")


def decide(gate, html, url, **options):
    return asyncio.run(gate.decide(Page(html, url, **options)))


def test_pages_that_are_never_rendered_spend_no_budget():
    with closing(CrawlerGate(GateSettings(budget=0.2, never_render=["off.example"]), bool)) as gate:
        allowed = []
        for number in range(30):
            for copy in range(4):
                outcome = decide(gate, SHELL, f"https://off.example/{number}/{copy}")
                assert (outcome.decision.action, outcome.decision.reason) == ("static", "never_render")
            allowed.append(decide(gate, SHELL, f"{URL}/{number}").decision.needs_js)
    assert sum(allowed) >= 24  # Of the 30 renders that 150 pages earn, a running budget holds a few back.


def test_pages_that_are_never_rendered_draw_no_audit(tmp_path):
    settings = GateSettings(memory=str(tmp_path / "memory.db"), audit_share=1, never_render=["*"])
    with closing(CrawlerGate(settings, bool)) as gate:
        assert decide(gate, ARTICLE, URL).decision.reason == "never_render"
        assert asyncio.run(gate.look_again([URL])) == []
    with SiteMemory(tmp_path / "memory.db") as learnt:
        assert learnt.report().static_pages == 0


def test_the_gate_is_given_the_headers():
    with closing(CrawlerGate(GateSettings(), bool)) as gate:
        outcome = decide(gate, page("Moved"), URL, headers={"Refresh": "0; url=/new"})
    assert outcome.decision.redirect_to == "https://harbour.example/new"


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        ("#/guide", "hash_route"),
        ("#!guide", "hash_route"),
        ("#/", "content_present"),
        ("#!/", "content_present"),
        ("#top", "content_present"),
    ],
)
def test_a_hash_route_is_rendered_however_full_the_static_page(route, reason):
    with closing(CrawlerGate(GateSettings(), bool)) as gate:
        assert decide(gate, ARTICLE, URL + route).decision.reason == reason


@pytest.mark.parametrize(
    ("shown", "cause", "not_rendered"),
    [
        (SHELL, "failed_request", "failed_request"),
        (page("<h1>Boats</h1><p>Failed to load the list"), "failed_request", "failed_request"),
        (page("Initializing…"), "still_loading", "still_loading"),
        (page(PROSE), "status_503", "status_503"),
        (page(PROSE), "failed_request", None),
    ],
)
def test_a_render_that_a_passing_failure_spoilt_is_not_given(shown, cause, not_rendered):
    rendering = Rendering(shown, URL, True, (), (), (), passing_failure=cause)
    with closing(CrawlerGate(GateSettings(), bool)) as gate:
        outcome = asyncio.run(
            gate.rendered(Page(SHELL, URL), Decision("render", 1, "empty_shell"), rendering)
        )
    assert (outcome.not_rendered, outcome.rendered) == (not_rendered, not_rendered is None)


@pytest.mark.parametrize("end", ["failed", "spoilt", "cut page", None])
def test_a_check_that_teaches_nothing_passes_to_the_next_page(end):
    with closing(CrawlerGate(GateSettings(learn=True, audit_share=0), bool)) as gate:
        urls = (f"{URL}/{number}" for number in range(200))
        url = next(url for url in urls if decide(gate, ARTICLE, url).decision.reason == "check")
        checked, decision = Page(ARTICLE, url), Decision("render", 0.1, "check")
        rendering = Rendering(ARTICLE, url, True, (), (), (), "status_503" if end == "spoilt" else None)
        if end == "failed":
            gate.render_failed(checked, decision, RenderError("hung", "it hung"))
        elif end:
            asyncio.run(gate.rendered(checked, decision, rendering, learn=False))
        gate.worth_asking_again([])  # It waits for the release.
        assert any(decide(gate, ARTICLE, url).decision.reason == "check" for url in urls) == bool(end)


@pytest.mark.parametrize("limit", [{"max_renders": 0}, {"log_only": True}])
def test_no_check_is_started_that_could_not_be_made(limit):
    with closing(CrawlerGate(GateSettings(learn=True, **limit), bool)) as gate:
        assert {decide(gate, ARTICLE, f"{URL}/{number}").decision.action for number in range(20)} == {
            "static"
        }
