import pytest
from support.pages import ARTICLE, SHELL, page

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
