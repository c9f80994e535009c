from dataclasses import replace
from itertools import islice, product
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import ARTICLE, PROSE, SHELL, page

from jsgate.features.content.diff import Diff, LabelRule, Verdict, compare, verdict
from jsgate.features.content.text import read_content

URL = "https://harbour.example/"
NO_GAIN = Diff(static_words=200, rendered_words=200, new_words=0, text_gain=0, new_links=0, link_gain=0)


def diff(static, rendered):
    return compare(read_content(static, URL), read_content(rendered, URL, rendered=True))


def words(count, stem="old"):
    return f"<p>{' '.join(stem + a + b for a, b in islice(product(ascii_lowercase, repeat=2), count))}</p>"


def anchors(count, stem):
    return "".join(f'<a href="/{stem}{number}"></a>' for number in range(count))


def test_a_filled_shell_is_all_gain():
    found = diff(SHELL, ARTICLE)
    assert (found.text_gain, found.link_gain, found.new_links) == (1, 1, 6)
    assert verdict(found) == Verdict("render")


@pytest.mark.parametrize(
    ("rendered", "new_words"),
    [
        ("<p>the boats come in at dawn</p>", 0),
        ("<p>the boats</p><p>come in at</p><p>dawn</p>", 0),
        ("<p>the boats come home late</p>", 2),
        ("<p>dawn at in come</p>", 4),
        ("<p>boats dawn</p>", 2),
        ("<p>gulls cry</p><p>gulls cry</p>", 2),
        ("<p>朝の満潮</p>", 2),
        ("<p>12:30 {{ tide }}</p>", 0),
    ],
)
def test_a_word_is_new_when_no_run_of_three_around_it_is_static(rendered, new_words):
    assert diff("<p>The boats <b>come in</b> at dawn</p>", rendered).new_words == new_words


def test_rewritten_links_are_not_new():
    assert diff(anchors(8, "a"), anchors(8, "b")).new_links == 0
    assert diff(anchors(8, "a"), anchors(10, "b")).link_gain == 0.2


def test_a_cookie_banner_alone_is_static():
    banner = f'<div class="cookie-notice">{words(60, "new")}{anchors(9, "vendor")}</div>'
    assert verdict(diff(PROSE, PROSE + banner)) == Verdict("static")


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ({"text_gain": 0.2, "new_words": 20}, Verdict("render")),
        ({"text_gain": 0.6, "new_words": 5}, Verdict("render")),
        ({"link_gain": 0.3, "new_links": 5}, Verdict("render")),
        ({"text_gain": 0.2, "new_words": 19}, Verdict(None, "borderline")),
        ({"text_gain": 0.1, "new_words": 10}, Verdict(None, "borderline")),
        ({"link_gain": 0.15, "new_links": 3}, Verdict(None, "borderline")),
        ({"text_gain": 0.09, "new_words": 500}, Verdict("static")),
        ({"link_gain": 1.0, "new_links": 2}, Verdict("static")),
    ],
)
def test_render_starts_at_the_thresholds_and_static_ends_at_half_of_them(gains, expected):
    assert verdict(replace(NO_GAIN, **gains)) == expected


def test_a_threshold_of_zero_still_needs_some_gain():
    rule = LabelRule(text_gain=0, new_words=0)
    assert verdict(NO_GAIN, rule).label == "static"
    assert verdict(replace(NO_GAIN, text_gain=0.001, new_words=1), rule).label == "render"


def test_a_refresh_is_a_redirect_only_on_a_thin_page():
    refresh = '<meta http-equiv="refresh" content="0; url=/new">'
    assert verdict(diff(page(words(39), refresh), ARTICLE)).label == "redirect"
    assert verdict(diff(page(words(40), refresh), ARTICLE)).label == "render"


@pytest.mark.parametrize(
    ("static", "rendered", "reason"),
    [
        (SHELL, words(4), "blank render"),
        (SHELL, "<h2>Application error: a client-side exception has occurred</h2>", "error page"),
        (SHELL, f"<h1>Page not found</h1>{words(90)}", "error page"),
        (words(100), words(49), "render lost content"),
    ],
)
def test_a_render_that_went_wrong_is_unusable(static, rendered, reason):
    assert verdict(diff(static, rendered)) == Verdict(None, reason)


def test_an_article_about_an_error_is_no_error_page():
    assert verdict(diff(SHELL, f"<h1>Mending 'not found'</h1>{words(200)}")).label == "render"


@pytest.mark.parametrize(
    ("how", "kind", "url", "page_words", "harmful"),
    [
        ("refused", "fetch", "https://api.example/boats", 200, True),
        ("refused", "document", "https://login.example/", 200, True),
        ("missing", "xhr", URL + "boats.json", 200, True),
        ("missing", "script", URL + "app.js", 99, True),
        ("refused", "script", "https://cdn.example/app.js", 99, True),
        ("missing", "script", URL + "app.js", 100, False),
        ("missing", "fetch", URL + "prefetch.json", 20, False),
        ("refused", "xhr", "https://www.google-analytics.com/collect", 20, False),
        ("refused", "script", "https://maps.googleapis.com/maps/api/js", 20, False),
        ("refused", "font", URL + "serif", 20, False),
    ],
)
def test_no_gain_is_unusable_when_a_request_for_content_failed(how, kind, url, page_words, harmful):
    found = verdict(diff(words(page_words), words(page_words)), **{how: [(kind, url)]})
    assert found == (Verdict(None, "requests unanswered") if harmful else Verdict("static"))


def test_a_gain_stands_whatever_requests_failed():
    assert verdict(diff(SHELL, ARTICLE), refused=[("xhr", "https://api.example/")]).label == "render"


PAGES = st.lists(st.sampled_from(["tide ", "boat ", "quay ", "満", "<p>", "<a href=/a>", "<a href=/b>"])).map(
    "".join
)


@given(PAGES, PAGES)
def test_gains_are_shares_and_a_page_gains_nothing_on_itself(static, rendered):
    found = diff(static, rendered)
    assert 0 <= found.text_gain <= 1 and 0 <= found.link_gain <= 1
    same = diff(static, static)
    assert same.new_words == same.new_links == 0
