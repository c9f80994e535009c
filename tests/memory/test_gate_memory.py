import pytest
from support.pages import ARTICLE, PROSE, SHELL, page

from jsgate import Gate, InputError, Page
from jsgate.memory.site_memory import SiteMemory

SITE = "https://harbour.example"
MORE = "".join(f'<a href="/boats/{n}">Boat {n}</a>' for n in range(20))
# The model takes both for what they look like; their renders say otherwise.
GROWN_ARTICLE = ARTICLE.replace("</main>", f"{MORE}</main>")
CHART = SHELL.replace("</body>", "<footer>Tide chart by the harbour office</footer></body>")


@pytest.fixture
def gate_with(tmp_path):
    memories = []

    def make(audit_share=0, **tradeoff):
        memories.append(SiteMemory(tmp_path / "memory.db", audit_share=audit_share))
        return Gate(memory=memories[-1], **tradeoff)

    yield make
    for memory in memories:
        memory.close()


def teach(gate, section, static, rendered, times=3):
    return [gate.observe(f"{SITE}/{section}/{n}", static, rendered) for n in range(times)][-1]


def test_an_empty_memory_changes_nothing(gate_with):
    assert gate_with().decide(ARTICLE, SITE) == Gate().decide(ARTICLE, SITE)


def test_a_template_that_gained_links_is_rendered_from_then_on(gate_with):
    gate = gate_with()
    seen = teach(gate, "boats", ARTICLE, GROWN_ARTICLE)
    assert (seen.label, seen.audit, seen.link_gain) == ("render", False, pytest.approx(20 / 26, abs=0.02))
    decision = gate.decide(ARTICLE, f"{SITE}/boats/new")
    assert (decision.action, decision.reason) == ("render", "site_memory")
    assert gate.apply_threshold(decision, 1).action == "static"
    elsewhere = "https://inland.example/boats/new"
    assert gate.decide(ARTICLE, elsewhere) == Gate().decide(ARTICLE, elsewhere)


def test_a_template_that_gained_nothing_stops_being_rendered_and_its_neighbours_do_not(gate_with):
    gate = gate_with()
    teach(gate, "charts", CHART, CHART, times=10)
    decision = gate.decide(CHART, f"{SITE}/charts/new")
    assert (decision.action, decision.reason) == ("static", "site_memory")
    assert gate.decide(SHELL, f"{SITE}/account/new").needs_js


def test_a_sites_shells_do_not_count_against_its_articles(gate_with):
    gate = gate_with()
    teach(gate, "account", SHELL, page(PROSE), times=20)
    assert gate.decide(ARTICLE, f"{SITE}/news/1").action == "static"


def test_a_budget_goes_first_to_the_pages_that_memory_favours(gate_with):
    gate = gate_with(budget=0.5)
    teach(gate, "boats", ARTICLE, GROWN_ARTICLE)
    pages = [Page(ARTICLE, f"{SITE}/news/1"), Page(ARTICLE, f"{SITE}/boats/new")]
    assert [decision.action for decision in gate.decide_many(pages)] == ["static", "render"]


def test_a_gate_given_the_path_reads_what_an_earlier_one_learned(gate_with, tmp_path):
    teach(gate_with(), "boats", ARTICLE, GROWN_ARTICLE)
    gate = Gate(memory=tmp_path / "memory.db")
    with gate.memory:
        assert gate.decide(ARTICLE, f"{SITE}/boats/new").reason == "site_memory"


@pytest.mark.parametrize(
    ("static", "rendered"),
    [(SHELL, SHELL), (page("<script>location.replace('/new')</script>"), page(PROSE))],
    ids=["blank render", "redirect"],
)
def test_a_render_that_says_nothing_about_the_template_teaches_nothing(gate_with, static, rendered):
    gate = gate_with()
    teach(gate, "account", static, rendered)
    assert gate.memory.report().observations == 0


def test_an_audit_is_a_render_that_its_report_closes(gate_with):
    gate = gate_with(audit_share=1)
    decision = gate.decide(ARTICLE, SITE, explain=True)
    assert (decision.action, decision.reason) == ("render", "audit")
    assert decision.explanation[0] == "The page looks static, and is rendered as a check"
    assert [gate.observe(SITE, ARTICLE, GROWN_ARTICLE).audit for _ in range(2)] == [True, False]
    assert gate.memory.report().audits_needing_js == 1


def test_only_pages_with_a_site_and_a_script_are_audited(gate_with):
    pages = [Page(ARTICLE), Page(ARTICLE, "http://[oops"), Page(page(PROSE), SITE), Page(ARTICLE, SITE)]
    reasons = [decision.reason for decision in gate_with(audit_share=1).decide_many(pages)]
    assert reasons == ["content_present", "content_present", "no_script", "audit"]


def test_audits_halve_both_kinds_of_error_on_a_misjudged_site(gate_with):
    gate = gate_with(audit_share=0.02)
    templates = {"news": (ARTICLE, ARTICLE), "boats": (ARTICLE, GROWN_ARTICLE), "charts": (CHART, CHART)}
    missed = wasted = 0
    for n in range(80):
        for section, (static, rendered) in templates.items():
            url = f"{SITE}/{section}/{n}"
            if gate.decide(static, url).needs_js:
                wasted += gate.observe(url, static, rendered).label == "static"
            else:
                missed += static != rendered
    assert missed < 40
    assert wasted < 40


def test_observe_refuses_what_it_cannot_use(gate_with):
    with pytest.raises(InputError, match="needs site memory"):
        Gate().observe(SITE, ARTICLE, ARTICLE)
    with pytest.raises(InputError, match="absolute URL"):
        gate_with().observe("/boats", ARTICLE, ARTICLE)
    with pytest.raises(InputError, match="bytes or str"):
        gate_with().observe(SITE, ARTICLE, None)
