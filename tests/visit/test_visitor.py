"""The rules of a visit, with renders that the test writes itself."""

import asyncio

import pytest
from support.pages import ARTICLE, PROSE, SHELL, page

from jsgate import Page
from jsgate.memory import SiteMemory
from jsgate.serving.visiting import open_visitor
from jsgate.visit.attempt import Renderer
from jsgate.visit.settings import GateSettings
from jsgate.web.rendering import BrowserError, RenderError, Rendering

URL = "https://harbour.example/boats"
WHOLE = page(f"<main><h1>Boats</h1>{PROSE}</main>")
WALL = '<title>Just a moment...</title><div id="challenge-form">Checking your browser before accessing</div>'


def shown(html, *, refused=(), missing=(), errors=(), **fields):
    return Rendering(html, URL, True, refused, missing, errors, **fields)


def visit(visitor, html, url=URL, *, asked=None, headers=None, options=None, **engines):
    """Each of `engines` is what that engine gives or raises. `asked` collects those that were tried."""
    engines = engines or {"chromium": shown(html)}

    async def render(engine):
        (asked if asked is not None else []).append(engine)
        if isinstance(engines[engine], Exception):
            raise engines[engine]
        return engines[engine]

    renderer = Renderer(tuple(engines), render)
    return asyncio.run(visitor.visit(Page(html, url, headers=headers), renderer, **options or {})).outcome


@pytest.fixture(scope="module")
def visitor():
    with open_visitor(GateSettings()) as shared:
        yield shared


@pytest.mark.parametrize(
    ("light", "tried"),
    [
        (shown(WHOLE), ["light"]),
        (shown(SHELL), ["light", "chromium"]),
        (shown(WHOLE, partial="scroll"), ["light", "chromium"]),
        (shown(SHELL, passing_failure="failed_request"), ["light", "chromium"]),
        (RenderError("cpu_limit", "it took too long"), ["light", "chromium"]),
    ],
    ids=["whole", "unfinished", "not to be trusted", "spoilt", "failed"],
)
def test_a_page_climbs_only_as_far_as_it_must(visitor, light, tried):
    asked = []
    outcome = visit(visitor, SHELL, asked=asked, light=light, chromium=shown(WHOLE))
    assert (asked, outcome.engine, outcome.partial, outcome.rendering.html) == (tried, tried[-1], None, WHOLE)


HALF_BUILT = page('<main><h1>Boats</h1><div id="products"></div></main><script src="/app.js"></script>')
THROWN = ("matrix.invertSelf is not a function",)


@pytest.mark.parametrize(
    ("light", "engine"),
    [
        (shown(HALF_BUILT), "light"),
        (shown(HALF_BUILT, errors=THROWN), "chromium"),
        (shown(HALF_BUILT, errors=THROWN, missing=(("script", URL + "/lib.js"),)), "light"),
        (shown(WHOLE, errors=THROWN), "light"),
    ],
    ids=["no error", "an error", "an error for want of a script", "an error in a whole page"],
)
def test_an_error_sends_on_a_page_that_the_model_only_half_doubts(visitor, monkeypatch, light, engine):
    monkeypatch.setattr("jsgate.memory.findings._UNFINISHED", 1)
    outcome = visit(visitor, SHELL, light=light, chromium=shown(WHOLE))
    assert (outcome.engine, outcome.partial) == (engine, None)


@pytest.mark.parametrize("chromium", [{}, {"chromium": BrowserError("there is none")}])
def test_without_chromium_a_doubtful_light_render_is_kept_and_marked(visitor, chromium):
    outcome = visit(visitor, SHELL, light=shown(WHOLE, partial="scroll"), **chromium)
    assert (outcome.rendered, outcome.engine, outcome.partial) == (True, "light", "scroll")


def test_a_light_render_that_lacks_a_required_element_goes_on_to_chromium(visitor):
    priced = WHOLE.replace("</h1>", '</h1><p class="price">£4</p>')
    options = {"require": [".price"]}
    engines = [
        visit(visitor, SHELL, options=options, light=shown(html), chromium=shown(priced)).engine
        for html in (priced, WHOLE)
    ]
    assert engines == ["light", "chromium"]


def test_a_whole_light_render_outlasts_a_chromium_that_got_less(visitor):
    late = shown(page("<h1>Boats</h1>"), passing_failure="deadline")
    outcome = visit(visitor, SHELL, light=shown(WHOLE, partial="scroll"), chromium=late)
    assert (outcome.rendering.html, outcome.partial) == (WHOLE, "scroll")


def test_a_wall_that_the_light_engine_meets_is_not_tried_again_in_chromium(visitor):
    asked = []
    outcome = visit(visitor, SHELL, asked=asked, light=shown(WALL), chromium=shown(WHOLE))
    assert (outcome.decision.action, asked) == ("blocked", ["light"])


def test_a_wall_in_a_render_teaches_nothing():
    with open_visitor(GateSettings(learn=True)) as visitor:
        assert visit(visitor, SHELL, chromium=shown(WALL)).decision.reason == "bot_challenge"
        assert visitor.memory.report().observations == 0


@pytest.mark.parametrize(
    ("html", "cause", "not_rendered", "partial"),
    [
        (SHELL, "failed_request", "failed_request", "failed_request"),
        (
            page("<h1>Boats</h1><p>Failed to load the list"),
            "failed_request",
            "failed_request",
            "failed_request",
        ),
        (page("Initializing…"), "still_loading", "still_loading", None),
        (page(PROSE), "status_503", "status_503", None),
        (page(PROSE), "failed_request", None, "failed_request"),
        (page("<h1>Boats</h1>"), "deadline", None, "deadline"),
        (SHELL, "deadline", "deadline", "deadline"),
    ],
)
def test_a_spoilt_render_is_given_only_for_the_content_that_it_has(
    visitor, html, cause, not_rendered, partial
):
    outcome = visit(visitor, SHELL, chromium=shown(html, passing_failure=cause))
    assert (outcome.not_rendered, outcome.rendered, outcome.partial) == (
        not_rendered,
        not not_rendered,
        partial,
    )
    assert outcome.passing_failure == (cause if not_rendered or cause == "deadline" else None)


@pytest.mark.parametrize(
    ("static", "rendered", "failed", "label"),
    [
        (ARTICLE, ARTICLE, "/boats.json", "unusable"),
        (ARTICLE, ARTICLE, "/analytics", "static"),
        (ARTICLE, ARTICLE.replace("</main>", f"<p>{PROSE[:2:-1]}</main>"), "/boats.json", "render"),
    ],
    ids=["data lost", "tracker lost", "gained all the same"],
)
def test_a_render_whose_data_never_arrived_teaches_nothing(tmp_path, static, rendered, failed, label):
    memory, audits, counts = tmp_path / "memory.db", tmp_path / "audits", []
    settings = GateSettings(memory=str(memory), audit_share=1, save_audits=str(audits))
    with open_visitor(settings, counts.append) as visitor:
        visit(visitor, static, chromium=shown(rendered, refused=(("fetch", URL + failed),)))
    assert {"reason/audit", "rendered", f"observed/{label}"} <= set(counts)
    with SiteMemory(memory) as learnt:
        assert learnt.report().observations == len(list(audits.iterdir())) == (label != "unusable")


def test_pages_that_are_never_rendered_spend_no_budget():
    with open_visitor(GateSettings(budget=0.2, never_render=["off.example"])) as visitor:
        allowed = []
        for number in range(30):
            for copy in range(4):
                outcome = visit(visitor, SHELL, f"https://off.example/{number}/{copy}")
                assert (outcome.decision.action, outcome.decision.reason) == ("static", "never_render")
            allowed.append(visit(visitor, SHELL, f"{URL}/{number}").decision.needs_js)
    assert sum(allowed) >= 24  # Of the 30 renders that 150 pages earn, a running budget holds a few back.


def test_pages_that_are_never_rendered_draw_no_audit():
    with open_visitor(GateSettings(learn=True, audit_share=1, never_render=["*"])) as visitor:
        assert visit(visitor, ARTICLE).decision.reason == "never_render"
        assert visitor.look_again([URL], ("chromium",)) == []
        assert visitor.memory.report().static_pages == 0


def test_the_gate_is_given_the_headers(visitor):
    outcome = visit(visitor, page("Moved"), headers={"Refresh": "0; url=/new"})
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
def test_a_hash_route_is_rendered_however_full_the_static_page(visitor, route, reason):
    assert visit(visitor, ARTICLE, URL + route).decision.reason == reason


def test_to_expand_it_a_full_page_is_rendered_if_it_has_something_to_press():
    with open_visitor(GateSettings(expand=True)) as visitor:
        with_button = ARTICLE.replace("</main>", "<button>Show all</button></main>")
        assert [visit(visitor, html).rendered for html in (ARTICLE, with_button)] == [False, True]


@pytest.mark.parametrize(
    "end",
    [
        {"chromium": RenderError("hung", "it hung")},
        {"chromium": shown(ARTICLE, passing_failure="status_503")},
        {"chromium": shown(WALL)},
        {"options": {"learn": False}},
    ],
    ids=["failed", "spoilt", "wall", "cut page"],
)
def test_a_check_that_teaches_nothing_keeps_the_page_and_passes_to_the_next(end):
    with open_visitor(GateSettings(learn=True, audit_share=0)) as visitor:
        asked = []
        first = visit(visitor, ARTICLE, f"{URL}/1", asked=asked, **end)
        assert (asked, first.not_rendered, first.rendered) == (["chromium"], None, "options" in end)
        assert first.decision.action == ("render" if first.rendered else "static")
        visitor.look_again([], ())  # It waits for the release.
        assert visit(visitor, ARTICLE, f"{URL}/2").decision.reason == "check"


@pytest.mark.parametrize("limit", [{"max_renders": 0}, {"log_only": True}])
def test_no_check_is_started_that_could_not_be_made(limit):
    with open_visitor(GateSettings(learn=True, **limit)) as visitor:
        assert {visit(visitor, ARTICLE, f"{URL}/{number}").decision.action for number in range(20)} == {
            "static"
        }


def test_doubtful_pages_do_not_use_up_a_limit_on_renders():
    doubtful = ARTICLE.replace("menu.js", "site.js").replace("</main>", '<div id="extra"></div></main>')
    engines = {"light": shown(WHOLE), "chromium": shown(WHOLE)}
    with open_visitor(GateSettings()) as free, open_visitor(GateSettings(max_renders=1)) as limited:
        assert visit(free, doubtful, **engines).decision.reason == "low_threshold"
        assert [visit(limited, html, **engines).engine for html in (doubtful, SHELL, SHELL)] == [
            None,
            "light",
            None,
        ]
