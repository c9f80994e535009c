import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jsgate import InputError, LimitError
from jsgate.requirement import MAX_SELECTOR_LENGTH, MAX_SELECTORS, Requirement, check_selectors

LONG_PAGE = "<div>" * 40 + "<p>x</p>" * 2000
CUBIC = "//*[count(//*[count(//*) > 1]) > 1]"


def missing(selectors, html):
    return Requirement(selectors).first_missing(html)


def test_the_first_selector_without_content_is_named():
    assert missing(["h1", "//h2", "h3"], "<h1>Tides</h1><h2></h2>") == "//h2"
    assert missing(["h1", "//h2"], "<h1>Tides</h1><h2>Today</h2>") is None


def test_a_lone_string_is_one_selector():
    assert check_selectors("td") == ("td",)


def test_a_bad_selector_is_named_before_any_page_is_seen():
    with pytest.raises(InputError, match=r"bad selector '//td\['"):
        check_selectors(["h1", "//td["])


@pytest.mark.parametrize("selectors", [[None], 7, b"td", [["td"]]])
def test_selectors_must_be_strings(selectors):
    with pytest.raises(InputError, match="as strings"):
        check_selectors(selectors)


@pytest.mark.parametrize("selectors", [["p"] * (MAX_SELECTORS + 1), ["p" * (MAX_SELECTOR_LENGTH + 1)]])
def test_too_many_or_too_long_selectors_are_refused(selectors):
    with pytest.raises(LimitError):
        check_selectors(selectors)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("selector", "html"),
    [(CUBIC, LONG_PAGE), ("p:has(~ p ~ p ~ a)", LONG_PAGE), ("p:nth-child(99999)", "<p>x" * 150_000)],
    ids=["xpath", "css", "cheap selector on a huge page"],
)
def test_a_costly_selector_is_stopped_and_the_next_page_is_served(selector, html):
    with pytest.raises(LimitError, match="took more than 1 s"):
        missing([selector], html)
    assert missing(["p"], "<p>x") is None


def test_an_inspector_path_is_not_stopped_on_a_long_table():
    table = "<table>" + "<tr><td>x<td>y" * 20_000
    paths = [
        "body > table > tbody > tr:nth-child(5) > td",
        "/html/body/table/tbody/tr[19999]/td[2]",
        "//table//td",
    ]
    assert missing(paths, table) is None


@pytest.mark.slow
def test_a_batch_stops_paying_for_a_selector_that_keeps_overrunning():
    requirement = Requirement([CUBIC])
    for _ in range(3):
        with pytest.raises(LimitError, match="on this page"):
            requirement.first_missing(LONG_PAGE)
    with pytest.raises(LimitError, match="earlier pages"):
        requirement.first_missing(LONG_PAGE)


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda n: missing(["p", f"#n{n}"], "<p>x"), range(60)))
    assert answers == [f"#n{n}" for n in range(60)]


def test_a_forked_pool_worker_uses_a_helper_of_its_own():
    assert missing(["p"], "<p>x") is None
    with multiprocessing.get_context("fork").Pool(2) as pool:
        answers = pool.starmap(missing, [([f"#n{n}"], "<p>x") for n in range(40)], chunksize=1)
    assert answers == [f"#n{n}" for n in range(40)]


def started_helpers():
    assert missing(["p"], "<p>x") is None
    living = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return {child for child in living if "jsgate.selector_process" in child.cmdline()}


def test_a_helper_that_was_killed_while_idle_is_replaced():
    for helper in started_helpers():
        helper.kill()
        helper.wait()
    assert missing(["p"], "<p>x") is None


def test_a_helper_keeps_answering_while_a_server_drains():
    helpers = started_helpers()
    for helper in helpers:
        helper.terminate()
    assert started_helpers() == helpers


def test_no_helper_outlives_a_caller_that_dies():
    script = "import os, jsgate.requirement as r; r.check_selectors('p'); os._exit(3)"
    # The helper holds the standard error pipe, so this returns only once it has ended too.
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (3, b"")
