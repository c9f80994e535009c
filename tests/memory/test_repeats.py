from support.pages import PROSE, SHELL
from support.site_pages import MENU, SITE, article, grown, own_text, teach, urls, visit

ARTICLE = article()
LISTING = article(extra='<ul id="catches"></ul>')


def test_a_gain_that_repeats_is_rendered_until_that_is_known_and_only_on_request(gate_with):
    gate = gate_with(skip_repeats=True)
    decisions = [visit(gate, url, ARTICLE, grown(ARTICLE)) for url in urls("boats", 20)]
    assert sum(decision.needs_js for decision in decisions) <= 3
    assert (decisions[-1].action, decisions[-1].reason) == ("static", "repeat")
    assert gate.look_again(urls("boats", 20)) == []
    assert gate_with().decide(ARTICLE, f"{SITE}/boats/new").reason == "site_memory"


def test_one_page_rendered_twice_is_no_repeat(gate_with):
    gate = gate_with(skip_repeats=True)
    for _ in range(3):
        gate.observe(f"{SITE}/boats/ada", ARTICLE, grown(ARTICLE))
    assert gate.decide(ARTICLE, f"{SITE}/boats/new").needs_js


def test_a_page_with_its_own_empty_list_and_a_shell_are_still_rendered(gate_with):
    gate = gate_with(skip_repeats=True)
    teach(gate, "boats", ARTICLE, grown(ARTICLE))
    teach(gate, "app", SHELL, grown(SHELL, MENU + PROSE))
    assert gate.decide(SHELL, f"{SITE}/app/new").needs_js
    for n, url in enumerate(urls("boats", 10)):
        assert visit(gate, url, LISTING, grown(LISTING, MENU + own_text(n))).needs_js
    assert gate.decide(ARTICLE, f"{SITE}/boats/new").reason == "repeat"


def test_audits_count_a_repeat_as_missed_only_once_it_has_something_of_its_own(gate_with):
    gate = gate_with(skip_repeats=True, audit_share=0.3)
    teach(gate, "boats", ARTICLE, grown(ARTICLE))
    for url in urls("boats", 30):
        visit(gate, url, ARTICLE, grown(ARTICLE))
    report = gate.memory.report()
    assert report.audits_answered > 0 == report.missed_pages
    later = [
        visit(gate, url, ARTICLE, grown(ARTICLE, MENU + own_text(n)))
        for n, url in enumerate(urls("boats/b", 40))
    ]
    assert all(decision.reason == "site_memory" for decision in later[-20:])
    assert gate.memory.report().missed_pages > 0
