import pytest
from support.pages import ARTICLE, SHELL
from support.shapes import HOSTILE, UNTIDY, numbered

from jsgate import LimitError
from jsgate.features.extract import FEATURE_NAMES, extract
from jsgate.features.html.limits import is_light


@pytest.mark.parametrize("name", HOSTILE)
def test_a_costly_shape_is_refused(name):
    with pytest.raises(LimitError, match="limit"):
        extract(HOSTILE[name]().encode())


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_page_is_read(name):
    assert tuple(extract(UNTIDY[name]().encode())) == FEATURE_NAMES


@pytest.mark.parametrize(
    "html",
    [
        numbered("<p aN bN cN dN eN fN gN hN>", 2500),
        "<p>" + numbered("<b id=N>", 100) + "<p>x" * 1000,
        "<table>" + ("x" * 100 + "<tr a=b>") * 2500,
        "<div>" * 4000,
        "<p>" * 6000,
        '<!DOCTYPE html [<!ENTITY a "<p/>">]>',
    ],
    ids=["names", "copies", "text", "depth", "tags", "entities"],
)
def test_a_small_page_that_may_be_slow_is_not_light(html):
    assert not is_light(html.encode()) and not is_light(html.encode("utf-16"))


def test_an_ordinary_page_is_light():
    assert all(is_light(html.encode()) for html in ("", "<", SHELL, ARTICLE * 50))
