from random import Random

import pytest
from support.pages import NAV, PROSE, page

from jsgate.features.content.diff import compare, verdict
from jsgate.features.content.text import read_content
from jsgate.training.cutouts import STAND_INS, cut_main_content, cut_menus, cut_to_splash

URL = "https://harbour.example/"
FOOTER = '<footer><a href="/terms">Terms</a> <a href="/privacy">Privacy</a></footer>'
WHOLE = page(f'{NAV}<main>{PROSE * 2}</main>{FOOTER}<script src="/js/site.js"></script>')
CUTS = {name: cut_main_content(WHOLE, Random(0), name) for name in STAND_INS}
CUTS |= {"splash": cut_to_splash(WHOLE, Random(0)), "menus": cut_menus(WHOLE, Random(0))}


@pytest.mark.parametrize("name", CUTS)
def test_a_cut_page_keeps_its_scripts_and_would_be_labelled_render_against_the_whole(name):
    diff = compare(read_content(CUTS[name], URL), read_content(WHOLE, URL, rendered=True))
    assert verdict(diff).label == "render"
    assert '<script src="/js/site.js">' in CUTS[name]


def test_a_page_with_little_to_cut_is_passed_over():
    short = page('<nav><a href="/">Home</a></nav><main><p>Closed today.</p></main>')
    assert (cut_main_content(short, Random(0)), cut_menus(short, Random(0))) == (None, None)
