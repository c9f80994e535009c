from random import Random

import pytest
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.features.content.diff import compare, verdict
from jsgate.features.content.text import read_content
from jsgate.training.cutouts import cut_main_content, shorten
from jsgate.training.synthetic import synthetic_rows
from jsgate.training.variations import Donor, hash_names, vary

URL = "https://harbour.example/"
SHOP = page(
    f"<header>{NAV}</header><main>{PROSE.replace('e', 'i') * 2}</main><footer>Ropes and chains</footer>",
    '<script src="https://www.googletagmanager.com/gtm.js"></script>',
)
DONOR = Donor.of(SHOP, "shop")
WHOLE = page(f"{NAV}<main>{PROSE * 2}</main><footer>All rights reserved</footer>")


def test_a_page_with_no_header_or_footer_is_no_donor():
    assert Donor.of(page(f"<main>{PROSE * 2}</main>"), "plain") is None


@pytest.mark.parametrize("seed", range(8))
def test_a_variation_adds_the_same_parts_to_both_copies_and_keeps_their_text(seed):
    change = vary(DONOR, Random(seed))
    low, high = (change(page(f"<p>{tide} water</p>")) for tide in ("Low", "High"))
    assert "<p>High water</p>" in high
    assert len(high) > len(page("<p>High water</p>"))
    assert low.replace("Low water", "High water") == high


def test_hashing_hides_ids_and_classes_and_leaves_the_text():
    hashed = hash_names('<p id="tide" class="tide list">High water</p>')
    assert hashed == '<p id="_HASH" class="_HASH _44c8f818">High water</p>'.replace("HASH", hashed[8:16])
    assert "tide" not in hashed


@pytest.mark.parametrize("seed", range(20))
def test_a_page_without_its_main_content_would_be_labelled_render_against_the_whole(seed):
    cut = cut_main_content(WHOLE, Random(seed))
    assert verdict(compare(read_content(cut, URL), read_content(WHOLE, URL, rendered=True))).label == "render"
    assert "<footer>All rights reserved</footer>" in cut
    assert "<script" in cut


@pytest.mark.parametrize("seed", range(8))
def test_a_shortened_page_keeps_its_first_words_and_its_empty_elements_and_gains_none(seed):
    parts = "".join(f'<div id="part{n}"><p>{"Tide tables. " * 20}</p></div>' for n in range(8))
    ending = '<div id="tags"></div><script>tag()</script></main><footer>Quay</footer>'
    short = shorten(page(f"<main><h1>Tides</h1>{parts}{ending}"), Random(seed))
    assert '<h1>Tides</h1><div id="part0"><p>Tide tables.' in short
    assert "part3" not in short
    assert f"</p></div>{ending}" in short
    assert short.count("></div>") == short.count("</p></div>") + 1


def test_a_page_with_little_to_cut_is_passed_over():
    short = page('<nav><a href="/">Home</a></nav><main><p>Closed today.</p></main>')
    assert (cut_main_content(short, Random(0)), shorten(short, Random(0))) == (None, None)


def test_synthetic_rows_repeat_exactly_and_name_both_of_their_sites():
    row = LabelledPage(URL, "harbour", "render", batch="a")
    rows = synthetic_rows(row, SHELL, ARTICLE, [DONOR])
    varied = [(each.label, each.group, each.stack) for each in rows if each.evidence == "varied"]
    assert varied == [("render", "harbour", "shop")] * 4
    assert [each.label for each in rows if each.evidence == "rendered copy"] == ["static"] * 2
    assert {(each.synthetic, each.batch) for each in rows} == {(True, "a")}
    assert rows == synthetic_rows(row, SHELL, ARTICLE, [DONOR])


def test_a_varied_page_is_labelled_by_its_own_gain():
    long_text = f"<div>{PROSE}{PROSE.replace('e', 'a')}</div>"
    wordy = Donor("shop", long_text, long_text, long_text, (long_text,))
    rendered = page("<p>Closed until the next tide</p>")
    rows = synthetic_rows(LabelledPage(URL, "harbour", "render"), SHELL, rendered, [wordy])
    assert "static" in {each.label for each in rows if each.evidence == "varied"}
