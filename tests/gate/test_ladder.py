import pytest
from support.pages import ARTICLE, PROSE, SHELL, page
from support.site_pages import own_text

from jsgate import Decision, Gate, InputError
from jsgate.features import copy as copies
from jsgate.features.copy import Copy

URL = "https://harbour.example/boats/1"
BOTH = ("light", "chromium")
WALL = page(
    '<div id="challenge-running">Checking your browser</div><script>window._cf_chl_opt={}</script>',
    title="Just a moment...",
)


def test_a_caller_that_names_no_engines_hears_of_none():
    assert "next_engine" not in Gate().decide(SHELL, URL).to_dict()


@pytest.mark.parametrize(
    ("engines", "first"), [(BOTH, "light"), (BOTH[::-1], "light"), ("chromium", "chromium")]
)
def test_the_cheapest_engine_comes_first(engines, first):
    decision = Gate(engines=engines).decide(SHELL, URL)
    assert decision.next_engine == first
    assert Decision.from_dict(decision.to_dict()) == decision


def test_an_unknown_engine_is_named_in_the_error():
    with pytest.raises(InputError, match="firefox"):
        Gate(engines=["light", "firefox"])


@pytest.mark.parametrize(
    ("dom", "partial", "why"),
    [
        (ARTICLE, None, None),
        (SHELL, None, "unfinished"),
        (None, None, "failed"),
        (ARTICLE, "scroll", "scroll"),
    ],
)
def test_a_light_render_that_is_not_enough_goes_on_to_chromium(dom, partial, why):
    seen = Gate().observe(URL, SHELL, dom, engine="light", partial=partial)
    assert (seen.partial, seen.next_engine) == (why, why and "chromium")
    alone = Gate(engines="light").observe(URL, SHELL, dom, engine="light", partial=partial)
    assert (alone.partial, alone.next_engine) == (why, None)


def with_line(text, where="main"):
    return ARTICLE.replace("</body>", f"<{where}><p>{text}</p></{where}></body>")


PICTURE = page('<img src="menu.jpg"><script src="/js/jquery.min.js"></script>')
LONG_LIST = page(f"<main>{PROSE}{own_text(1) * 2}{own_text(2)}{own_text(3)}{own_text(4)}</main>")


@pytest.mark.parametrize(
    ("static", "dom", "missing", "goes_on"),
    [
        (ARTICLE, page(""), [], True),
        (ARTICLE, page("<h2>Application error: the page could not start</h2>"), [("fetch", URL)], True),
        (ARTICLE, with_line("Something went wrong with the timetable"), [], True),
        (ARTICLE, with_line("Something went wrong with the timetable"), [("fetch", URL)], False),
        (ARTICLE, with_line("<a href='/errors/404'>Not found errors</a>", "nav"), [], False),
        (PICTURE, PICTURE, [], False),
        (LONG_LIST, page(f"<main>{own_text(1)}</main>"), [], False),
    ],
    ids=[
        "wiped",
        "crashed",
        "part failed",
        "file missing",
        "error in a menu",
        "only a picture",
        "paged list",
    ],
)
def test_a_light_render_goes_on_only_if_its_damage_may_be_the_engines(static, dom, missing, goes_on):
    seen = Gate().observe(URL, static, dom, engine="light", missing=missing)
    assert bool(seen.next_engine) == goes_on


def test_a_wall_in_a_render_is_unusable_and_goes_no_further():
    seen = Gate(memory=True).observe(URL, SHELL, WALL, engine="light")
    assert (seen.label, seen.unusable, seen.next_engine) == (None, "wall", None)


def test_copies_are_parsed_once(monkeypatch):
    parsed, parse = [], copies.parse
    monkeypatch.setattr(copies, "parse", lambda markup: parsed.append(markup) or parse(markup))
    gate, static = Gate(memory=True), Copy(SHELL, URL)
    assert gate.decide(static).needs_js
    assert gate.observe(URL, static, static.after_render(ARTICLE)).label == "render"
    assert len(parsed) == 2
