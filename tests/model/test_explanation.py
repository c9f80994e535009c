from pathlib import Path

import pytest
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate import Gate
from jsgate.features.extract import survey_page
from jsgate.features.signals import findings
from jsgate.features.signals.declarations import SIGNALS

PINNED_PAGES = Path(__file__).parents[1] / "features/signals/pinned/pages"

NEWS = page(
    f'{NAV}<main>{PROSE}<h2>News</h2><div id="news-list"></div></main>',
    '<script src="js/news-loader.js"></script>',
)


def test_an_explanation_points_at_the_page_and_comes_only_on_request():
    gate = Gate()
    assert gate.decide(NEWS).explanation is None
    assert gate.decide(NEWS, explain=True).explanation[0] == (
        '<div id="news-list"> under the heading "News" is empty, and news-loader.js is loaded (points to a browser)'
    )
    assert gate.decide(ARTICLE, explain=True).explanation[0].endswith("(points to static)")


@pytest.mark.parametrize("path", sorted(PINNED_PAGES.iterdir()), ids=lambda path: path.name)
def test_no_two_findings_say_the_same(path):
    survey = survey_page(path.read_bytes())
    said = [sentence for finding in {signal.finding for signal in SIGNALS} if (sentence := finding(survey))]
    assert len(set(said)) == len(said) >= 3


@pytest.mark.parametrize(
    ("body", "finding", "sentence"),
    [
        (
            '<div id="tides"><p>Loading…</p></div>',
            findings.containers,
            '<div id="tides"> holds only "Loading…"',
        ),
        (
            '<ul class="boats"><!-- filled by JS --></ul>',
            findings.containers,
            '<ul class="boats"> is empty, with the comment "filled by JS"',
        ),
        ('<div id="a\x1b[2J\nb"></div>', findings.containers, '<div id="a[2J b"> is empty'),
        (
            '<div id="header"></div><script src="/js/nav.js?v=2"></script>',
            findings.menus,
            '<div id="header"> is empty, and nav.js is loaded; the page has 0 links of its own',
        ),
        (
            "<script>fetch('a').then(a => b.innerHTML = a)</script>",
            findings.inline_code,
            "Inline code requests data and writes to the page",
        ),
    ],
)
def test_a_finding_says_what_was_seen(body, finding, sentence):
    assert finding(survey_page(page(body))) == sentence


def test_a_model_of_version_1_explains_by_their_meanings():
    explanation = (
        Gate(Path(__file__).parents[1] / "formats/model-bundle-1").decide(SHELL, explain=True).explanation
    )
    assert ": " in explanation[0]
    assert explanation[0].endswith("(points to a browser)")
