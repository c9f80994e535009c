import subprocess
import sys

import pytest
from support.pages import ARTICLE, SHELL, page

from jsgate import Failure, Gate, InputError, Page
from jsgate.memory.site_memory import SiteMemory


def outcome(decision):
    return decision.action, decision.reason, decision.detail


def test_a_missing_element_renders_a_page_that_looks_complete():
    decision = Gate().decide(ARTICLE, require=["main h1", "//table//td"], explain=True)
    assert outcome(decision) == ("render", "required_missing", "//table//td")
    assert decision.probability == Gate().decide(ARTICLE).probability
    assert decision.explanation == ("A required selector matches nothing with content",)


def test_a_shell_that_holds_what_is_needed_is_static():
    assert outcome(Gate().decide(SHELL, require="title")) == ("static", "required_present", None)


def test_no_selectors_leave_the_decision_to_the_model():
    assert Gate().decide(SHELL, require=[]) == Gate().decide(SHELL)


def test_selectors_outrank_the_lack_of_script():
    assert Gate().decide(page("<p>Closed</p>"), require=["table"]).reason == "required_missing"


@pytest.mark.parametrize("selector", ["title", "table"])
@pytest.mark.parametrize(
    ("response", "action"),
    [
        (Page(page("Moved"), "https://harbour.example/", status=301, location="/new"), "redirect"),
        (Page(page("Slow down"), status=429), "blocked"),
        (Page(b"%PDF-1.7", content_type="application/pdf"), "skip"),
    ],
)
def test_redirects_walls_and_other_types_outrank_selectors(response, action, selector):
    [decision] = Gate().decide_many([response], require=[selector])
    assert decision.action == action


def test_no_trade_off_or_audit_undoes_what_selectors_decided(tmp_path):
    with SiteMemory(tmp_path / "memory.db", audit_share=1) as memory:
        gate = Gate(budget=0, memory=memory)
        missing = gate.decide(SHELL, require=["h1"])
        assert gate.apply_threshold(missing, 1).reason == "required_missing"
        batch = gate.decide_many([SHELL, Page(ARTICLE, "https://harbour.example/")], require=["h1"])
    assert [decision.reason for decision in batch] == ["required_missing", "required_present"]


def test_selectors_see_the_page_in_its_own_charset():
    html = page("<h1>Приливы</h1>").encode("cp1251")
    decision = Gate().decide(
        html, content_type="text/html; charset=windows-1251", require="//h1[.='Приливы']"
    )
    assert decision.reason == "required_present"


def test_a_bad_selector_is_an_error_whatever_the_pages():
    with pytest.raises(InputError, match="bad selector 'td >'"):
        Gate().decide(b"%PDF-1.7", content_type="application/pdf", require=["td >"])
    with pytest.raises(InputError, match="bad selector 'td >'"):
        Gate().decide_many([], require=["td >"])


@pytest.mark.slow
def test_a_page_on_which_a_selector_is_costly_fails_alone():
    costly, fine = Gate().decide_many(
        [page("<p>x" * 3000), ARTICLE], require="//p[count(//*[count(//*) > 1]) > 1]"
    )
    assert isinstance(costly, Failure)
    assert (costly.reason, fine.reason) == ("limit", "required_present")


def test_a_gate_without_selectors_needs_no_module_that_windows_lacks():
    code = "import sys; sys.modules.update(resource=None, fcntl=None); import jsgate.gate"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
