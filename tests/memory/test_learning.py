import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import PROSE, SHELL, page
from support.site_pages import MODEL, SITE, article, grown, own_text, teach, urls, visit

from jsgate import Gate, InputError
from jsgate.features.content.diff import Diff, LabelRule
from jsgate.memory.evidence import reach_on
from jsgate.memory.page_kinds import Amount
from jsgate.model.bundle import Bundle, Calibration

ARTICLE = article()
WELCOME = "What is on at the old harbour of Porthmellin, on the quay and in the long shed"
CHART = SHELL.replace("</body>", "<footer>Tide chart by the harbour office</footer></body>")


def test_one_render_that_gained_turns_its_kind_of_page_and_no_other_site(gate_with):
    gate = gate_with()
    seen = teach(gate, "boats", ARTICLE, grown(ARTICLE), times=1)
    assert (seen.label, seen.audit, seen.link_gain) == ("render", False, pytest.approx(22 / 28))
    decision = gate.decide(ARTICLE, f"{SITE}/boats/new")
    assert (decision.action, decision.reason) == ("render", "site_memory")
    assert gate.apply_threshold(decision, 1).action == "static"
    assert (
        gate.decide(ARTICLE, "https://inland.example/boats/1").probability
        == Gate(MODEL).decide(ARTICLE).probability
    )


def test_evidence_carries_to_pages_that_share_the_script(gate_with):
    gate = gate_with()
    teach(gate, "news", article("comments"))
    teach(gate, "boats", article("header"), grown(article("header")))
    unseen = '<div class="tide-table"></div>'
    assert gate.decide(article("header", unseen), f"{SITE}/walks/1").reason == "site_memory"
    assert gate.decide(article("comments"), f"{SITE}/walks/2").reason != "site_memory"


def test_a_borderline_menu_teaches_that_a_page_with_few_links_needs_it(gate_with):
    def with_links(count):
        return article(extra="".join(f'<a href="/quay/{n}">Berth {n}</a> ' for n in range(count)))

    gate = gate_with()
    assert teach(gate, "boats", with_links(70), grown(with_links(70))).unusable == "borderline"
    assert gate.decide(with_links(4), f"{SITE}/boats/few").reason == "site_memory"
    assert not gate.decide(with_links(200), f"{SITE}/boats/many").needs_js


def test_a_kind_that_gains_nothing_stops_being_rendered_and_its_neighbours_do_not(gate_with):
    gate = gate_with()
    decisions = [visit(gate, url, CHART) for url in urls("charts", 20)]
    assert 2 <= sum(decision.needs_js for decision in decisions) <= 10
    assert (decisions[-1].action, decisions[-1].reason) == ("static", "site_memory")
    assert gate.decide(SHELL, f"{SITE}/account/new").needs_js


def test_a_model_that_overrates_a_whole_site_is_overruled_across_its_directories(gate_with):
    gate = gate_with()
    decisions = [visit(gate, f"{SITE}/{section}/tides", CHART) for section in "abcdefghijklmnop"]
    assert sum(decision.needs_js for decision in decisions) <= 10


@pytest.mark.parametrize("ending", ["?q=tides", "#tides"])
def test_an_empty_search_page_says_nothing_against_a_search(gate_with, ending):
    gate = gate_with()
    for _ in range(12):
        gate.observe(f"{SITE}/search.html", CHART, CHART)
    for query in ("?q=zzz", "?q=yyy"):
        gate.observe(f"{SITE}/search.html{query}", CHART, CHART)
    assert gate.decide(CHART, f"{SITE}/search.html{ending}").needs_js


def test_full_pages_that_gain_nothing_say_nothing_against_an_empty_one_of_their_kind(gate_with):
    def app(content):
        return page(
            f"<div><h1>Harbour</h1>{content}</div>", '<script src="/assets/index-4f9c2a1b.js"></script>'
        )

    gate = gate_with()
    teach(gate, "boats", app(PROSE), times=12)
    empty, full = (gate.decide(app(content), f"{SITE}/boats/new") for content in ("", PROSE))
    assert empty.probability > 20 * full.probability


@pytest.mark.parametrize(
    "static", [SHELL, article("events", main=PROSE + '<h2>Today</h2><div id="root"></div>')]
)
def test_a_container_that_script_writes_little_to_belongs_to_script(gate_with, static):
    def showing(events):
        around = static.replace("<body>", f"<body><header>{WELCOME}</header>")
        return around, around.replace('<div id="root">', f'<div id="root">{events}')

    gate = gate_with()
    assert teach(gate, "events", *showing("<p>No events today</p>"), times=12).label == "static"
    assert all(visit(gate, url, *showing(own_text(n))).needs_js for n, url in enumerate(urls("events", 5)))


def test_a_sites_shells_do_not_count_against_its_articles(gate_with):
    gate = gate_with()
    teach(gate, "account", SHELL, page(PROSE), times=20)
    assert sum(visit(gate, url, ARTICLE).needs_js for url in urls("news", 20)) <= 3


def test_a_kind_of_which_a_third_gain_stays_rendered(gate_with):
    gate, rng = gate_with(), random.Random(0)
    teach(gate, "boats", ARTICLE, grown(ARTICLE), times=1)
    renders = [grown(ARTICLE) if rng.random() < 1 / 3 else ARTICLE for _ in range(150)]
    assert all(
        visit(gate, url, ARTICLE, html).needs_js
        for url, html in zip(urls("boats", 150), renders, strict=True)
    )


def test_memory_follows_a_site_that_changes_either_way(gate_with):
    gate = gate_with()
    teach(gate, "boats", ARTICLE, grown(ARTICLE), times=30)
    assert not [visit(gate, url, ARTICLE) for url in urls("boats", 25)][-1].needs_js
    gate.observe(f"{SITE}/boats/audited", ARTICLE, grown(ARTICLE, own_text(0)))
    assert gate.decide(ARTICLE, f"{SITE}/boats/new").needs_js


def test_a_retrained_model_is_not_corrected_for_the_old_ones_mistakes():
    new, old = Bundle.load(MODEL), Bundle.load(MODEL)
    old.calibration, old.version = Calibration(1, 4, 0.5, (1, 0.5, 0)), "old"
    probabilities = []
    for teacher in (old, new):
        memory = Gate(MODEL, memory=True).memory
        teach(Gate(teacher, memory=memory), "boats", ARTICLE, grown(ARTICLE))
        probabilities.append(Gate(new, memory=memory).decide(ARTICLE, f"{SITE}/walks/1").probability)
    assert probabilities[0] == probabilities[1]


@pytest.mark.parametrize(
    ("static", "rendered", "failed"),
    [
        (SHELL, SHELL, {}),
        (page("<script>location.replace('/new')</script>"), page(PROSE), {}),
        (CHART, CHART, {"refused": [("fetch", f"{SITE}/api/tides")]}),
    ],
    ids=["blank render", "redirect", "data never came"],
)
def test_a_render_that_says_nothing_about_its_kind_teaches_nothing(gate_with, static, rendered, failed):
    gate = gate_with()
    for url in urls("account", 12):
        gate.observe(url, static, rendered, **failed)
    assert gate.memory.report().observations == 0
    assert gate.decide(static, f"{SITE}/account/new") == Gate(MODEL).decide(static, f"{SITE}/account/new")


def test_observe_refuses_what_it_cannot_use(gate_with):
    with pytest.raises(InputError, match="needs site memory"):
        Gate(MODEL).observe(SITE, ARTICLE, ARTICLE)
    with pytest.raises(InputError, match="absolute URL"):
        gate_with().observe("/boats", ARTICLE, ARTICLE)
    with pytest.raises(InputError, match="bytes or str"):
        gate_with().observe(SITE, ARTICLE, None)


@given(*[st.integers(1, 500)] * 6)
def test_a_gain_reaches_as_far_as_the_label_says(words, main, links, new_words, new_main, new_links):
    diff = Diff(
        words,
        words + new_words,
        new_words,
        new_words / (words + new_words),
        new_links,
        new_links / (links + new_links),
        main_words=new_main,
        main_gain=new_main / (main + new_main),
    )
    reach = reach_on(Amount(words, main, links), Amount(new_words, new_main, new_links))
    assert reach == pytest.approx(LabelRule().reach(diff))
