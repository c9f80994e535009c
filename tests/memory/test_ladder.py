import random
from collections import Counter

import pytest
from support.pages import PROSE, SHELL, page
from support.site_pages import MENU, SITE, article, grown, own_text, teach, urls

ARTICLE = article()
BOTH = ("light", "chromium")


def climb(gate, url, static, light, chromium, partial=None):
    """The engines that ran, in order."""
    engine, ran = gate.decide(static, url).next_engine, ()
    while engine:
        ran += (engine,)
        dom, code = (light, partial) if engine == "light" else (chromium, None)
        engine = gate.observe(url, static, dom, engine=engine, partial=code).next_engine
    return ran


def priced(price):
    return ARTICLE.replace("</h1>", f"</h1><p>€{price}.50</p>")


def app(n):
    return page(f"<main>{PROSE}{own_text(n)}</main>")


@pytest.mark.parametrize(("engines", "renders"), [(BOTH, 30), ("light", 30), ("chromium", 1)])
def test_a_price_of_the_pages_own_is_worth_a_light_render(gate_with, engines, renders):
    gate = gate_with(engines=engines)
    ran = [climb(gate, url, ARTICLE, priced(n), priced(n)) for n, url in enumerate(urls("boats", 30))]
    assert sum(map(bool, ran)) == renders
    assert max(map(len, ran)) == 1


def with_details(n):
    return ARTICLE.replace("</body>", f"<dialog>{own_text(n)}<button>Close</button></dialog></body>")


@pytest.mark.parametrize(
    ("dom", "is_own"),
    [
        (lambda n: ARTICLE.replace("</h1>", f"</h1><p><b>{700 + n}</b></p>"), True),
        (with_details, True),
        (lambda n: with_details(0), False),
        (lambda n: ARTICLE.replace("</h1>", f"</h1><p>14:05:{10 + n}</p>"), False),
    ],
    ids=["a count", "a dialog", "the same dialog", "a clock"],
)
def test_a_lesser_gain_is_worth_a_light_render_if_it_is_the_pages_own(gate_with, dom, is_own):
    gate = gate_with(engines=BOTH)
    ran = sum(bool(climb(gate, url, ARTICLE, dom(n), dom(n))) for n, url in enumerate(urls("boats", 30)))
    assert ran == 30 if is_own else ran <= 6


def test_comparisons_grow_rarer_while_the_engines_agree(gate_with):
    gate = gate_with(engines=BOTH)
    ran = [climb(gate, url, SHELL, app(n), app(n)) for n, url in enumerate(urls("app", 200))]
    first, second = (at for at, engines in enumerate(ran) if engines == BOTH)
    assert first <= 50 < second - first


def test_a_small_gain_that_every_page_repeats_is_only_checked_now_and_then(gate_with):
    gate = gate_with(engines=BOTH)
    assert 3 <= sum(len(climb(gate, url, ARTICLE, priced(1), priced(1))) for url in urls("boats", 40)) <= 6


def test_a_page_with_a_script_of_its_own_is_run_at_once_though_its_site_is_static(gate_with):
    gate = gate_with(engines=BOTH)
    for url in urls("boats", 20):
        climb(gate, url, ARTICLE, ARTICLE, ARTICLE)
    counting = ARTICLE.replace("</body>", "<script>countUp(document.querySelector('h1'))</script></body>")
    assert gate.decide(counting, urls("boats", 21)[-1]).next_engine == "light"


def test_a_kind_in_which_later_pages_gain_is_checked_again(gate_with):
    gate, boats = gate_with(engines=BOTH), urls("boats", 20)
    for n, url in enumerate(boats):
        dom = priced(n) if n >= 8 else ARTICLE
        climb(gate, url, ARTICLE, dom, dom)
    assert set(boats[8:15]) <= set(gate.look_again(boats))


def crawl_boats(gate, gaining, count):
    """The numbers of the pages that were rendered, in a crawl of pages that ask for data and seldom get any."""
    numbers, rendered = {url: n for n, url in enumerate(urls("boats", count))}, set()
    waiting = list(numbers)
    while waiting:
        for url in filter(lambda url: gate.decide(ARTICLE, url).needs_js, waiting):
            rendered.add(n := numbers[url])
            dom = grown(ARTICLE, own_text(n)) if n in gaining else ARTICLE
            gate.observe(url, ARTICLE, dom, engine="light", engines="light", asked_for_data=True)
        waiting = gate.look_again([url for url, n in numbers.items() if n not in rendered])
    return rendered


@pytest.mark.parametrize("seed", range(5))
def test_a_kind_that_asks_for_data_is_checked_until_its_few_gaining_pages_are_found(gate_with, seed):
    gaining = set(random.Random(seed).sample(range(30), 8))
    assert gaining <= crawl_boats(gate_with(engines=BOTH), gaining, 30)


def test_checks_grow_rare_in_a_kind_whose_data_never_adds_anything(gate_with):
    assert len(crawl_boats(gate_with(engines=BOTH), set(), 300)) <= 51


@pytest.mark.parametrize("light", [SHELL, None], ids=["unfinished", "failed"])
def test_a_kind_on_which_the_light_engine_fails_goes_straight_to_chromium(gate_with, light):
    gate = gate_with(engines=BOTH)
    ran = [climb(gate, url, SHELL, light, app(n)) for n, url in enumerate(urls("app", 60))]
    assert ran[:3] == [BOTH, BOTH, ("chromium",)]
    assert all(engines[-1] == "chromium" for engines in ran)
    assert 1 <= ran[3:].count(BOTH) <= 15
    assert gate.decide(SHELL, f"{SITE}/app/new", engines="light").next_engine == "light"


def test_a_kind_comes_back_to_the_light_engine_once_that_gives_all(gate_with):
    gate = gate_with(engines=BOTH)
    for n, url in enumerate(urls("app", 80)):
        ran = climb(gate, url, SHELL, app(n) if n >= 3 else None, app(n))
    assert ran == ("light",)


def test_one_failure_does_not_cost_a_kind_the_light_engine(gate_with):
    gate = gate_with(engines=BOTH)
    ran = [
        climb(gate, url, SHELL, None if n == 4 else app(n), app(n)) for n, url in enumerate(urls("app", 10))
    ]
    assert Counter(ran) == {("light",): 9, BOTH: 1}


def test_a_doubt_that_chromium_has_shown_to_be_harmless_costs_no_further_render(gate_with):
    gate = gate_with(engines=BOTH)
    ran = [climb(gate, url, SHELL, app(n), app(n), "scroll") for n, url in enumerate(urls("app", 10))]
    assert ran == [BOTH] + [("light",)] * 9
    assert gate.observe(f"{SITE}/app/new", SHELL, app(0), engine="light", partial="scroll").partial is None
    assert gate.observe(f"{SITE}/app/new", SHELL, SHELL, engine="light", partial="scroll").next_engine


@pytest.mark.parametrize(("first_is_short", "climbs"), [(False, 3), (True, 8)])
def test_a_doubt_that_was_harmless_on_three_kinds_is_trusted_on_the_others(gate_with, first_is_short, climbs):
    gate, ran = gate_with(engines=BOTH), []
    for n, name in enumerate("boats tides dues news maps crew ferry fuel".split()):  # noqa: SIM905
        shell = SHELL.replace('"root"', f'"{name}"')
        whole = grown(app(n), own_text(99)) if first_is_short and n == 0 else app(n)
        ran.append(climb(gate, f"{SITE}/{name}/1", shell, app(n), whole, "missing_feature"))
    assert ran.count(BOTH) == climbs


def test_a_loss_that_nothing_betrays_is_found_by_rendering_in_both(gate_with):
    gate = gate_with(engines=BOTH)
    light = grown(ARTICLE, MENU)
    ran = [
        climb(gate, url, ARTICLE, light, grown(light, own_text(n))) for n, url in enumerate(urls("boats", 70))
    ]
    first = ran.index(BOTH)
    assert first <= 50
    assert all(engines[-1] == "chromium" for engines in ran[first:])


def test_a_finished_app_with_little_to_say_does_not_go_on(gate_with):
    dom = SHELL.replace(
        '"root">', '"root"><h1>Tide table</h1><p>High water comes at six, and low water soon after noon.</p>'
    )
    assert gate_with().observe(SITE, SHELL, dom, engine="light").next_engine is None


def test_an_audit_stays_open_until_its_last_render(gate_with):
    gate = gate_with(audit_share=1, engines=BOTH, threshold=0.9)
    assert gate.decide(ARTICLE, SITE).next_engine == "light"
    assert not gate.observe(SITE, ARTICLE, None, engine="light").audit
    assert gate.observe(SITE, ARTICLE, grown(ARTICLE), engine="chromium").audit
    assert gate.memory.report().observations == 1


def test_a_budget_counts_a_page_once_however_far_it_climbs(gate_with):
    gate = gate_with(engines=BOTH, budget=0.5)
    teach(gate, "app", SHELL, app(0))
    assert 18 <= sum(bool(climb(gate, url, SHELL, None, app(0))) for url in urls("app", 40)) <= 20
