import pytest
from support.pages import PROSE, page

from jsgate.features.extract import survey_page
from jsgate.features.signals import findings

HEAD = "<thead><tr><th>Crew</th><th>Time</th></tr></thead>"
REPORT = "The wind turned at noon, and the second heat was rowed again in the evening, when the sea was calm."


def announced(body):
    return [gap.node.tag for gap in survey_page(page(PROSE + body)).gaps if gap.is_announced]


@pytest.mark.parametrize(
    "table",
    [
        HEAD,
        f"{HEAD}<tbody></tbody>",
        "<tr><th>Crew</th></tr>",
        "<thead><tr><td>Crew</td><td>Time</td></tr></thead>",
        f'{HEAD}<tr><td colspan="2">No crews yet</td></tr>',
    ],
)
def test_a_table_with_a_head_and_no_rows_is_a_gap(table):
    assert announced(f"<table>{table}</table>") == ["table"]


@pytest.mark.parametrize(
    "table",
    [f"{HEAD}<tr><td>Gulls</td><td>9:41</td></tr>", "<tr><th>Gulls</th></tr>" * 3, "<tr><td colspan=2>Oars"],
)
def test_a_table_with_rows_or_without_a_head_is_none(table):
    assert announced(f"<table>{table}</table>") == []


@pytest.mark.parametrize(
    "markup", ['<table id="cart">{}</table>', '<div class="modal"><table>{}</table></div>']
)
def test_a_table_that_only_a_visitor_fills_is_none(markup):
    assert announced(markup.format(HEAD)) == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('<script src="/parts/race-heats/4f9c2a1b.js"></script>', ["race-heats"]),
        ('<script>customElements.define("race-heats", Heats)</script>', ["race-heats"]),
        ('<script src="/main.js"></script>', []),
    ],
)
def test_an_empty_custom_element_is_announced_by_a_script_that_names_it(script, expected):
    assert announced(f"<race-heats></race-heats>{script}") == expected


@pytest.mark.parametrize(
    "call", ['app.resolve(1, () => ["{}"])', 'app.resolve({{id:1,data:["{}"]}})', 'give(2, ["{}"])']
)
def test_streamed_prose_is_a_gap_beside_a_text_of_any_length_unless_the_page_shows_it(call):
    script = f"<script>{call.format(REPORT)}</script>"
    long_text = "".join(
        f"<p>Crew {n} rowed from the old quay to the lighthouse and back.</p>" for n in range(30)
    )
    assert announced(script) == announced(long_text + script) == ["script"]
    assert announced(f"<p>{REPORT}</p>{script}") == []


def test_a_server_island_is_a_gap():
    assert announced("<section><!--[if astro]>server-island-start<![endif]--></section>") == ["section"]


def test_an_explanation_says_what_a_gap_lacks():
    survey = survey_page(page(f'<table id="times">{HEAD}</table>'))
    assert findings.containers(survey) == '<table id="times"> has a head and no rows'
