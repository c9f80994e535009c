from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from jsgate.datasets.review.cases import Case
from jsgate.datasets.review.ordering import order_cases


def cases(count, label, model_renders, unusable=None):
    return [Case(f"{label}{model_renders}{n}", label, unusable, 0.5, model_renders, 0) for n in range(count)]


def test_borderline_and_disputed_pages_lead_and_failed_renders_come_last():
    doubtful = cases(2, "render", False) + cases(2, "static", True) + cases(1, None, True, "borderline")
    blank = cases(1, None, False, "blank render")
    queue = order_cases(blank + cases(4, "render", True) + cases(20, "static", False) + doubtful)
    assert set(queue[:5]) == set(doubtful)
    assert queue[-1:] == blank


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 30), st.integers())
def test_no_answer_repeats_more_than_three_times_while_the_other_lasts(yes, no, disputed, seed):
    pages = cases(yes, "render", True) + cases(no, "static", False) + cases(disputed, "static", True)
    queue = order_cases(pages, seed)
    runs = [len(list(run)) for _, run in groupby(case.label for case in queue)]
    assert all(length <= 3 for length in runs[:-1])
    assert sorted(case.url for case in queue) == sorted(case.url for case in pages)


def test_the_seed_fixes_the_order():
    pages = cases(10, "render", True) + cases(10, "static", False)
    assert order_cases(pages, 1) == order_cases(pages, 1) != order_cases(pages, 2)
