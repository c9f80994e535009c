import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import PROSE, page

from jsgate.features.content.text import read_content

URL = "https://harbour.example/boats/list"


def text(body, **options):
    return read_content(page(body), **options).text


def links(*hrefs, head="", url=URL):
    return read_content(page("".join(f'<a href="{href}">go</a>' for href in hrefs), head), url).links


def test_text_has_a_line_for_each_block():
    assert (
        text("<h1>High\n  tide</h1><p>At <b>six</b>, daily.<br>Free</p>") == "High tide\nAt six, daily.\nFree"
    )


def test_neighbouring_elements_do_not_fuse_words_or_part_unspaced_text():
    assert text("<a>Home</a><a>About</a> <b>満</b>潮") == "Home About 満潮"


def test_code_and_inert_markup_are_not_text():
    body = "<script>aa</script><style>bb</style><template>cc</template><iframe><p>dd</iframe><!--ee-->kept"
    assert text(body) == "kept"


def test_hidden_and_streamed_text_is_still_there():
    assert text('<p style="display:none">closed</p><div hidden id="S:0">streamed</div>') == "closed\nstreamed"


@pytest.mark.parametrize("rendered", [False, True])
def test_nested_shadow_roots_are_read(rendered):
    inner = '<x-b><template shadowrootmode="open"><a href="/deep">inner</a></template></x-b>'
    html = page(f'<x-a><template shadowrootmode="open">outer{inner}</template></x-a>')
    content = read_content(html, URL, rendered=rendered)
    assert (content.text, content.links) == ("outer\ninner", ("https://harbour.example/deep",))


def test_noscript_counts_on_the_static_side_only():
    body = "<noscript><p>plain <b>copy</noscript><p>app</p><noscript>more</noscript>"
    assert text(body) == "plain copy\napp\nmore"
    assert text(body, rendered=True) == "app"
    assert read_content("<title>Harbour</title><noscript>no body tag</noscript>").text == "no body tag"


@pytest.mark.parametrize(
    "banner",
    [
        '<div id="onetrust-consent-sdk"><p>Your privacy</p><a href="/policy">Policy</a></div>',
        '<div class="CookieBanner_box__x1">Your privacy <a href="/policy">Policy</a></div>',
        '<div><p>We use <a href="/policy">cookies</a>.</p><div><button>Accept cookies</button></div></div>',
        "<section><p>Wir verwenden Cookies.</p><button><span>Alle akzeptieren</span></button></section>",
    ],
)
def test_a_consent_banner_is_dropped_from_the_rendered_side_only(banner):
    html = page(f"<div><p>before</p>{banner}<p>after</p></div>")
    rendered = read_content(html, URL, rendered=True)
    assert (rendered.text, rendered.links) == ("before\nafter", ())
    assert read_content(html, URL).words > rendered.words


@pytest.mark.parametrize(
    "body",
    [
        '<div class="cookie-banner-open"><main>Oat cookies</main></div>',
        '<div class="cookie-recipe">Oat cookies<button>Add to basket</button></div>',
        f"<div>Oat cookies{PROSE * 2}<button>OK</button></div>",
    ],
)
def test_a_page_about_cookies_or_around_a_banner_is_kept(body):
    assert "Oat cookies" in text(body, rendered=True)


def test_a_repeated_passage_stays_in_the_text_and_counts_once():
    content = read_content("<p>Read more</p><p>Read more</p>")
    assert (content.text, content.words) == ("Read more\nRead more", 2)


def test_links_are_absolute_distinct_and_in_page_order():
    assert links("tug", "/a#top", "//Other.example", "/a", "#/route", "#!old") == (
        "https://harbour.example/boats/tug",
        "https://harbour.example/a",
        "https://other.example/",
        f"{URL}#/route",
        f"{URL}#!old",
    )


def test_assets_other_schemes_and_the_page_itself_are_not_links():
    assert links("", "#top", URL, "a.PNG?v=2", "mailto:a@b.example", "javascript:go()", "http://[") == ()
    assert links("index.html", url="https://harbour.example/boats/") == ()


def test_the_base_element_moves_relative_links():
    assert links("tug", head='<base href="/fleet/">') == ("https://harbour.example/fleet/tug",)


@pytest.mark.parametrize("url", [None, "file:///pages/a.html"])
def test_relative_links_count_when_the_address_is_unknown(url):
    assert len(links("/a", "b", url=url)) == 2


@pytest.mark.parametrize(
    ("head", "refreshes"),
    [
        ('<meta http-equiv="Refresh" content="0; url=/new">', True),
        ('<meta http-equiv="refresh" content="300">', False),
        ('<noscript><meta http-equiv="refresh" content="0; url=/nojs"></noscript>', False),
    ],
)
def test_only_a_refresh_that_leads_away_outside_noscript_counts(head, refreshes):
    assert read_content(page("", head)).refreshes is refreshes


def test_the_header_names_the_charset():
    assert (
        read_content("<p>Прилив".encode("cp1251"), None, "text/html; charset=windows-1251").text == "Прилив"
    )


def test_a_query_is_in_the_encoding_of_the_page_and_a_path_in_utf_8():
    html = '<meta charset="gbk"><a href="/港?name=港口">港口</a>'
    static = read_content(html.encode("gbk"), URL)
    rendered = read_content(
        html.encode(), URL, "text/html; charset=utf-8", rendered=True, encoding=static.encoding
    )
    assert static.links == rendered.links == ("https://harbour.example/%E6%B8%AF?name=%B8%DB%BF%DA",)


def test_a_self_closed_script_does_not_swallow_an_xhtml_page():
    xhtml = '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"/></head><body>Tides</body></html>'
    assert read_content(xhtml, URL, "application/xhtml+xml").text == "Tides"


def test_a_closed_shadow_root_is_read_and_an_empty_one_is_harmless():
    roots = (
        '<x-a><template shadowrootmode="closed">Tides</template></x-a><x-b><template shadowrootmode="open">'
    )
    assert text(f'{roots}<div id="items"></div></template></x-b>', rendered=True) == "Tides"


PIECES = [
    "<noscript>",
    "</noscript>",
    "<template shadowrootmode=open>",
    "</template>",
    "<frameset>",
    "<a href>",
]
PIECES += ["<button>", "OK", "cookie", " ", "<p class=cookie-bar>", "</p>", "<svg>", "<table>", "満", "\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_the_rendered_reading_of_any_markup_has_no_word_that_the_static_one_lacks(pieces):
    html = "".join(pieces)
    assert read_content(html, rendered=True).words <= read_content(html).words
