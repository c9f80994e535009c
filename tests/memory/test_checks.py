import math
import time

import pytest
from support.pages import SHELL
from support.site_pages import MODEL, SITE, article, grown, teach, urls, visit

from jsgate import Gate, InputError, Page
from jsgate.memory import site_memory

ARTICLE = article()
GROWN = grown(ARTICLE)


def reasons(gate, addresses, html=ARTICLE):
    return [gate.decide(html, url).reason for url in addresses]


def start_check(gate, section="boats"):
    """The URL of the first page that gets a check."""
    return next(url for url in urls(section, 100) if gate.decide(ARTICLE, url).reason == "check")


def test_a_kind_that_looks_static_is_checked_early_and_then_followed(gate_with):
    gate = gate_with()
    seen = [visit(gate, url, ARTICLE, GROWN).reason for url in urls("boats", 20)]
    assert seen.count("check") == 1
    assert seen[4:] == ["site_memory"] * 16


def test_checks_thin_out_on_a_static_site_whose_pages_all_differ(gate_with):
    gate = gate_with()
    pages = [
        article(extra=f'<span id="note-{"abcdefghij"[n % 10]}{chr(97 + n // 10)}"></span>')
        for n in range(200)
    ]
    assert sum(visit(gate, f"{SITE}/news/{n}", html).needs_js for n, html in enumerate(pages)) <= 6


def test_a_crawl_of_one_page_a_site_soon_stops_checking(gate_with):
    gate = gate_with()
    checked = [visit(gate, f"https://site{n}.example/", ARTICLE).needs_js for n in range(500)]
    assert not any(checked[400:])


def test_workers_do_not_repeat_a_check_in_flight(gate_with):
    teach(gate_with(), "news", article("news"))
    start_check(gate_with())
    assert "check" not in reasons(gate_with(), urls("boats/more", 30))


def test_a_sites_first_check_goes_alone(gate_with):
    gate = gate_with()
    start_check(gate)
    assert "check" not in reasons(gate, urls("news", 5), article("news"))


def test_a_batch_checks_each_kind_once(gate_with):
    results = gate_with().decide_many([Page(ARTICLE, url) for url in urls("boats", 30)])
    assert [result.reason for result in results].count("check") == 1


def test_a_released_check_goes_to_the_next_page(gate_with):
    gate = gate_with()
    gate.release(start_check(gate))
    assert reasons(gate, urls("boats/more", 2)) == ["check", "content_present"]


def test_an_unanswered_check_expires(gate_with, monkeypatch):
    gate = gate_with()
    start_check(gate)
    later = time.time() + site_memory.CHECK_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert reasons(gate, urls("boats/more", 2)) == ["check", "content_present"]


def test_a_caller_that_never_observes_gets_one_check_a_site(gate_with):
    assert reasons(gate_with(), urls("news", 60)).count("check") == 1


@pytest.mark.parametrize("spoilt", ["<p></p>", None], ids=["blank", "released"])
def test_a_broken_site_gets_few_checks_and_costs_the_next_site_none(gate_with, spoilt):
    gate = gate_with()
    for n in range(20):
        checks = 0
        for url in urls("boats", 16, f"https://broken{n}.example"):
            if gate.decide(ARTICLE, url).needs_js:
                checks += 1
                gate.observe(url, ARTICLE, spoilt) if spoilt else gate.release(url)
        assert 2 <= checks <= 5
    assert all(visit(gate, url, ARTICLE, GROWN).needs_js for url in urls("boats", 20))


@pytest.mark.parametrize("a_day_later", [False, True], ids=["recheck", "a day later"])
def test_a_revisit_finds_what_a_changed_script_adds(gate_with, monkeypatch, a_day_later):
    gate, boats = gate_with(), urls("boats", 8)
    assert sum(visit(gate, url, ARTICLE).needs_js for url in boats) == 1
    assert gate.look_again(boats) == []
    if a_day_later:
        later = time.time() + site_memory.COVER_SECONDS + 1
        monkeypatch.setattr(time, "time", lambda: later)
    else:
        gate.memory.recheck()
    (check,) = gate.look_again(reversed(boats))
    assert visit(gate, check, ARTICLE, GROWN).reason == "check"
    assert {check, *gate.look_again(boats)} == set(boats)


def test_a_new_named_script_is_checked_within_a_few_sightings(gate_with):
    gate = gate_with()
    teach(gate, "news", article("news"), times=10)
    assert reasons(gate, urls("news/boats", 3)) == ["content_present", "check", "content_present"]


@pytest.mark.parametrize("budget", [0, 0.1])
def test_checks_and_second_looks_fit_inside_a_budget(gate_with, budget):
    gate, pages = (
        gate_with(budget=budget),
        [url for n in range(20) for url in urls("a", 10, f"https://s{n}.example")],
    )
    decisions = [visit(gate, url, ARTICLE, GROWN) for url in pages]
    again = [visit(gate, url, ARTICLE, GROWN) for _ in range(5) for url in gate.look_again(pages)]
    assert sum(decision.needs_js for decision in decisions + again) <= math.ceil(budget * len(pages))
    assert any(decision.reason == "check" for decision in decisions) == bool(budget)


def test_a_batch_spends_its_budget_on_sure_pages_then_on_one_check_a_site(gate_with):
    gate = gate_with(budget=0.1)
    pages = [Page(ARTICLE, url) for site in (SITE, "https://inland.example") for url in urls("a", 14, site)]
    results = gate.decide_many([*pages, Page(SHELL, f"{SITE}/app"), Page(ARTICLE)])
    assert [result.reason for result in results if result.needs_js] == ["check", "check", "empty_shell"]


def test_a_budget_goes_first_to_the_pages_that_memory_favours(gate_with):
    gate = gate_with(budget=0.5)
    teach(gate, "boats", ARTICLE, GROWN)
    pages = [Page(article("news"), f"{SITE}/news/1"), Page(ARTICLE, f"{SITE}/boats/new")]
    assert [decision.action for decision in gate.decide_many(pages)] == ["static", "render"]


@pytest.mark.parametrize("tradeoff", [{"budget": 1}, {"threshold": 0}])
def test_a_render_that_only_memory_expects_to_gain_names_memory(gate_with, tradeoff):
    gate = gate_with(**tradeoff)
    teach(gate, "boats", ARTICLE, GROWN)
    decision = gate.decide(ARTICLE, f"{SITE}/boats/new", explain=True)
    assert (decision.action, decision.reason) == ("render", "site_memory")
    assert decision.explanation == ("Renders of this site's other pages outweigh the model",)


def test_pages_that_the_caller_keeps_static_spend_no_budget_check_or_audit(gate_with):
    gate = gate_with(audit_share=1, budget=0.2)
    kept = [gate.decide(SHELL, url, render=False) for url in urls("never", 100)]
    assert {(decision.action, decision.reason) for decision in kept} == {("static", "request_override")}
    assert (gate.memory.report().audits, gate.memory.report().checks) == (0, 0)
    assert all(reason == "empty_shell" for reason in reasons(gate, urls("allowed", 20), SHELL))


def test_a_page_decided_without_checks_stays_out_of_the_estimate_and_can_be_looked_at_again(gate_with):
    gate, boats = gate_with(audit_share=1), urls("boats", 3)
    assert not any(gate.decide(ARTICLE, url, checks=False).needs_js for url in boats)
    teach(gate, "boats", ARTICLE, GROWN)
    assert (gate.memory.report().static_pages, gate.look_again(boats)) == (0, boats)


def test_the_pages_left_static_during_a_check_come_back_for_a_second_look(gate_with):
    gate, other_worker = gate_with(), gate_with()
    teach(gate, "news", article("news"))
    check = start_check(gate)
    boats, news = urls("boats/more", 5), urls("news", 3)
    assert set(reasons(gate, boats) + reasons(gate, news, article("news"))) == {"content_present"}
    assert gate.look_again(boats + news) == []
    gate.observe(check, ARTICLE, GROWN)
    assert other_worker.look_again([*boats, *news, f"{SITE}/unknown"]) == boats
    assert all(visit(other_worker, url, ARTICLE, GROWN).needs_js for url in boats)
    assert gate.look_again(boats + news) == []
    assert gate.memory.report().found_later == 5


def test_a_second_look_includes_one_check_for_a_kind_that_had_none(gate_with):
    gate, boats = gate_with(), urls("boats/more", 10)
    check = start_check(gate)
    reasons(gate, boats)
    gate.release(check)
    assert gate.look_again(boats) == boats[:1]
    assert visit(gate, boats[0], ARTICLE, GROWN).reason == "check"
    assert gate.look_again(boats) == boats[1:]


def test_look_again_takes_a_list_and_needs_no_memory():
    assert Gate(MODEL).look_again([SITE]) == []
    for urls_given in (SITE, [None], None):
        with pytest.raises(InputError, match="list of URLs"):
            Gate(MODEL, memory=True).look_again(urls_given)
