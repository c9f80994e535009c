from collections import Counter
from random import Random

import pytest
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.features.content.text import read_content
from jsgate.training.composition import Donor, hide_names, set_in_frame
from jsgate.training.synthetic import synthetic_rows

SHOP = page(
    f"<header>{NAV}</header><main>{PROSE.replace('e', 'i') * 2}</main><footer>Ropes and chains</footer>",
    '<script src="https://www.googletagmanager.com/gtm.js"></script>',
)
DONOR = Donor.of(SHOP, "shop")


def test_a_page_set_in_a_frame_keeps_its_scripts_and_replaces_the_donors_content():
    composed = set_in_frame(DONOR, Random(0))(SHELL)
    assert '<main><div id="root"></div></main>' in composed
    assert "index-4f9c2a1b.js" in composed
    assert "googletagmanager" in composed
    assert read_content(composed).text.endswith("about\nRopes and chains")


def test_a_page_with_no_header_or_footer_is_no_donor():
    assert Donor.of(page(f"<main>{PROSE * 2}</main>"), "plain") is None


@pytest.mark.parametrize("seed", range(4))
def test_hidden_names_leave_the_text(seed):
    hidden = hide_names(DONOR, Random(seed))(page('<p id="news" class="list">High water</p>'))
    assert 'id="news"' not in hidden
    assert 'class="list"' not in hidden
    assert "High water" in hidden


@pytest.mark.parametrize(
    ("rendered", "label"), [(ARTICLE, "render"), (page("<p>Closed until the next tide</p>"), "static")]
)
def test_a_composed_page_is_labelled_by_its_own_diff_and_names_both_of_its_sites(rendered, label):
    row = LabelledPage("https://harbour.example/", "harbour", "render")
    wordy = Donor.of(SHOP.replace("Ropes and chains", PROSE[:400].replace("a", "o")), "shop")
    rows = synthetic_rows(row, SHELL, rendered, [wordy])
    composed = Counter((each.label, each.group, each.stack) for each in rows if each.evidence == "composed")
    assert composed == {(label, "harbour", "shop"): 3}
    assert all(each.synthetic for each in rows)
    assert rows == synthetic_rows(row, SHELL, rendered, [wordy])
