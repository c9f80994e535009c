import random

import pytest
from support.pages import ARTICLE, SHELL
from support.shapes import HOSTILE, UNTIDY, numbered

from jsgate import LimitError
from jsgate.features.extract import FEATURE_NAMES, extract
from jsgate.features.html.document import parse
from jsgate.features.html.limits import is_light, open_elements
from jsgate.features.html.limits.tags import check_parser_work


@pytest.mark.parametrize("name", HOSTILE)
def test_a_costly_shape_is_refused(name):
    with pytest.raises(LimitError, match="limit"):
        extract(HOSTILE[name]().encode())


@pytest.mark.slow
@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_page_is_read(name):
    assert extract(UNTIDY[name]().encode()).keys() >= set(FEATURE_NAMES)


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


NAMES = (
    "a b font nobr p div span li dd ul h1 h2 table tr td tbody caption col select option optgroup button form "
    "object template svg math mi desc title style body frameset dialog ruby rt x-y hr br input"
)


def depth_of(node):
    return 1 + max(map(depth_of, node.iter()), default=0)


def test_whatever_the_parser_nests_without_end_is_seen_to_nest(monkeypatch):
    monkeypatch.setattr(open_elements, "MAX_DEPTH", 40)
    draw, nesting = random.Random(1), 0

    def tags(count):
        forms = draw.choices(["<{}>", "</{}>", "<{} a=b>", "<{}/>", "text"], [4, 3, 1, 1, 1], k=count)
        return "".join(form.format(draw.choice(NAMES.split())) for form in forms)

    for _ in range(2000):
        markup = (tags(draw.randint(0, 2)) + tags(draw.randint(1, 4)) * 50).encode()
        if depth_of(parse(markup).root) >= 50:
            nesting += 1
            with pytest.raises(LimitError):
                check_parser_work(markup)
    assert nesting > 500
