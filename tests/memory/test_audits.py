import random

import pytest
from support.pages import PROSE, SHELL, page
from support.site_pages import MODEL, SITE, article, grown, teach, urls, visit

from jsgate import Gate, Page
from jsgate.memory import SiteMemory
from jsgate.memory.scores import drift_between, histogram, threshold_for

ARTICLE = article()
GROWN = grown(ARTICLE)


def test_an_audit_is_a_render_that_its_report_closes(gate_with):
    gate = gate_with(audit_share=1)
    decision = gate.decide(ARTICLE, SITE, explain=True)
    assert (decision.action, decision.reason) == ("render", "audit")
    assert decision.explanation[0] == "The page looks static, and is rendered as a check"
    assert [gate.observe(SITE, ARTICLE, GROWN).audit for _ in range(2)] == [True, False]
    assert gate.memory.report().audits_needing_js == 1


def test_an_unusable_audit_is_closed_without_entering_the_estimate(gate_with):
    gate = gate_with(audit_share=1)
    gate.decide(ARTICLE, SITE)
    assert gate.observe(SITE, ARTICLE, "<p></p>").audit
    assert gate.memory.report().audits_answered == 0


def test_only_pages_with_a_site_and_a_script_are_audited(gate_with):
    pages = [Page(ARTICLE), Page(ARTICLE, "http://[oops"), Page(page(PROSE), SITE), Page(ARTICLE, SITE)]
    reasons = [decision.reason for decision in gate_with(audit_share=1).decide_many(pages)]
    assert reasons == ["content_present", "content_present", "no_script", "audit"]


@pytest.mark.slow
def test_the_estimate_is_not_misled_by_where_checks_were_aimed():
    """Checks go to new sites, whose pages all gain. One page in twenty of the large site gains too."""
    gate, rng = Gate(MODEL, memory=SiteMemory(audit_share=0.2), threshold=0.9), random.Random(0)
    missed = static = 0
    for n in range(1500):
        small = n % 10 == 0
        gains = small or rng.random() < 0.05
        url = f"https://site{n // 20}.example/{n}" if small else f"{SITE}/news/{n}"
        if not visit(gate, url, ARTICLE, GROWN if gains else ARTICLE).needs_js:
            missed, static = missed + gains, static + 1
    report = gate.memory.report()
    assert report.static_pages == static
    assert report.missed_share_low < missed / static < report.missed_share_high < 0.25


def test_checks_come_out_of_the_audits_share():
    gate = Gate(MODEL, memory=SiteMemory(audit_share=0.1))
    pages = [url for n in range(20) for url in urls("news", 60, f"https://site{n}.example")]
    assert sum(visit(gate, url, ARTICLE).needs_js for url in pages) == pytest.approx(120, abs=25)


@pytest.mark.slow
def test_a_recall_is_held_on_traffic_that_the_model_underrates():
    """Each page is from a new site, so only the audits can tell that a third of the articles gain."""
    rng = random.Random(0)
    pages = [
        (SHELL, page(PROSE)) if n % 4 == 0 else (ARTICLE, rng.choice([GROWN, None, None])) for n in range(900)
    ]
    alone, gate = Gate(MODEL, recall=0.8), Gate(MODEL, recall=0.8, memory=SiteMemory(audit_share=0.1))
    found = [
        (alone.decide(static).needs_js, decision.needs_js)
        for n, (static, rendered) in enumerate(pages)
        if (decision := visit(gate, f"https://site{n}.example/", static, rendered)) and rendered
    ]
    without, held = (sum(column) / len(found) for column in zip(*found, strict=True))
    assert without < 0.6 < 0.8 <= held
    assert gate.threshold < alone.threshold


def test_a_band_that_audits_show_to_be_static_is_left_out_of_a_high_recall():
    def counts(name, probabilities):
        return {f"{name} {band}": pages for band, pages in enumerate(histogram(probabilities))}

    pages = counts("pages", [0.01] * 900 + [0.9] * 100)
    audited = pages | counts("rendered", [0.01] * 150)
    assert threshold_for(pages, 0.95) <= 0.01 < threshold_for(audited, 0.95) <= 0.9
    assert threshold_for(audited, 1) == 0


def test_the_report_gives_the_share_of_renders_that_gained_nothing(gate_with):
    gate = gate_with()
    assert gate.memory.report().wasted_share is None
    teach(gate, "news", ARTICLE, times=1)
    teach(gate, "boats", ARTICLE, GROWN, times=3)
    assert gate.memory.report().wasted_share == pytest.approx(0.25, abs=0.001)


def test_drift_is_the_share_of_scores_that_moved():
    training = histogram([0.01] * 80 + [0.9] * 20)
    assert drift_between(histogram([0.01] * 400 + [0.9] * 100), training) == 0
    assert drift_between(histogram([0.01] * 250 + [0.9] * 250), training) == pytest.approx(0.3)
    assert drift_between(histogram([0.9] * 10), training) is None
