import pytest
from support.pages import PROSE, page

from jsgate.features.content.diff import Verdict, find_gain, verdict
from jsgate.features.content.text import read_content


def gain(before, after, frame=f"<main><h1>Rope</h1>{PROSE}{{}}</main><footer>Harbour</footer>"):
    return find_gain(
        read_content(page(frame.format(before))), read_content(page(frame.format(after)), rendered=True)
    )


@pytest.mark.parametrize(
    "row",
    [
        lambda n: f"<tr><td>2026-{1 + n % 12}-{1 + n % 28}<td>{n * 1.37:.2f}",
        lambda n: f"<tr><td>{6 + n // 6:02}:{n * 7 % 60:02}<td>{7 + n // 6:02}:{n * 11 % 60:02}",
        lambda n: f"<tr><td>{1950 + n}<td>{n * n + 31}",
    ],
    ids=["dates and prices", "a timetable", "years and counts"],
)
def test_a_table_of_figures_needs_a_render(row):
    found = gain("<table></table>", f"<table>{''.join(map(row, range(60)))}</table>")
    assert found.diff.new_figures == found.diff.main_words > 100
    assert verdict(found.diff) == Verdict("render")


@pytest.mark.parametrize(
    ("before", "after", "figure"),
    [
        ("<b></b>", "<b>£12.50</b>", "12.50"),
        ("<p>$<b></b></p>", "<p>$<b>40</b></p>", "40"),
        ("<p>0,00 €</p>", "<p>1 299,00 €</p>", "1299,00"),
        ("<p>…円</p>", "<p>1,980円</p>", "1,980"),
        ("<p>CHF</p>", "<p>CHF 35</p>", "35"),
        ("", "<p>21.5 °C</p>", "21.5"),
    ],
)
def test_a_single_price_or_measure_is_a_gain_in_the_main_content(before, after, figure):
    found = gain(before, after)
    assert [passage.wording for passage in found.passages] == [figure]
    assert (found.diff.new_figures, found.diff.main_words, verdict(found.diff)) == (1, 1, Verdict("static"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "<p>14:03:59</p><p>29.12.2026</p>"),
        ("", "<b>12</b><b>07</b><b>45</b><b>31</b>"),
        ("<b>0</b><b>0</b>", "<b>10,482</b><b>1.2k</b>"),
        ("<p>1200</p>", "<p>$1,200.00</p>"),
        ("", "<p>$0.00</p><p>v5.9.18</p>"),
        ("", "".join(f"<span>{number}</span>" for number in range(1, 200))),
        tuple("".join(f"<p>{day}{sign}3{sign}{year}" for day in range(1, 30)) for sign, year in ("/6", ".7")),
        ("", "<nav>£12.50</nav>"),
    ],
    ids=["clock", "countdown", "counters", "spelt anew", "no price", "numbering", "local dates", "in a menu"],
)
def test_other_figures_are_no_gain(before, after):
    assert gain(before, after).diff.new_figures == 0
