import pytest
from support.pages import NAV, PROSE, page

from jsgate.features.extract import FEATURE_NAMES, extract, survey_page

URL = "https://www.harbour.example/news"
SENTENCE = "The office on the quay answers the telephone from six onwards. "
LINKS = "".join(f'<a href="/{n}">Page {n}</a>' for n in range(8))


def signals(body, *names, head=""):
    values = extract(page(body, head), URL)
    return tuple(values[name] for name in names)


def test_each_signal_has_its_own_name():
    assert len(set(FEATURE_NAMES)) == len(FEATURE_NAMES)


def test_main_text_leaves_out_the_boilerplate_scripts_styles_and_inert_templates():
    body = (
        f"{NAV}<main>one two <a href=/x>three<style>a{{b:c}}</style></a><script>var four</script>"
        "<template>five</template></main><footer>six seven</footer>"
    )
    survey = survey_page(page(body))
    assert (survey.words, survey.main_words, survey.links) == (11, 3, 7)


@pytest.mark.parametrize(
    "part",
    [
        f"<div>{LINKS}</div>",
        f"<div><h4>About us</h4><p>{SENTENCE}</p>{LINKS}</div>",
        f"<div><h4>About us</h4><p>{SENTENCE}</p><p>© Harbour</p></div>",
        f"<div><p>{SENTENCE}</p><button>Yes</button><button>No</button></div>",
        f'<div role="dialog">{PROSE}</div>',
        f"<aside>{PROSE}</aside>",
        f"<form><label>{SENTENCE}</label><input></form>",
        f"<noscript><h2>Note</h2><p>{SENTENCE * 6}</p></noscript>",
    ],
)
def test_boilerplate_is_known_by_its_structure(part):
    content = "<h1>Tides</h1><p>High water at six</p>"
    assert signals(content + part, "content_words") == signals(part + content, "content_words") == (5,)


@pytest.mark.parametrize(
    "wrapper",
    [
        '<div class="footer sidebar menu">{}</div>',
        f"<div><div>{LINKS}</div>{{}}<div>{LINKS}</div></div>",
        f"<div><header>{LINKS}</header>{{}}<footer>© Harbour</footer></div>",
        "<form>{}</form>",
        "<header><main>{}</main>",
    ],
)
def test_a_wrapper_of_the_content_is_no_boilerplate_whatever_its_name(wrapper):
    assert signals(wrapper.format(f"<h2>Tides</h2><p>{SENTENCE}</p><p>Six</p>"), "content_words") == (13,)


def test_a_listing_of_linked_cards_is_content():
    cards = "".join(
        f'<div><a href="/{n}"><img></a><a href="/{n}">Rope</a><b>{n} euros</b></div>' for n in range(20)
    )
    assert signals(f"{NAV}<div>{cards}</div>", "content_words", "content_links") == (40, 20)


@pytest.mark.parametrize(
    "wrapper", ["<span>{}</span>", "<ul><li>{}</li></ul>", "<p><b>{}</b></p>", "<form>{}</form>"]
)
def test_containers_and_scripts_are_found_in_any_element(wrapper):
    inside = 'Boats <boat-list id="boats"></boat-list><script src="/js/boats.js"></script>'
    assert signals(wrapper.format(inside), "open_with_id", "own_scripts") == (1, 1)


def test_no_menu_is_long_enough_to_hide_what_follows_it():
    menu = "".join(f'<li><a href="/{n}">Ropes {n}</a><p>{SENTENCE}</p></li>' for n in range(900))
    body = f'<nav><ul>{menu}</ul></nav><h1>Ropes</h1><div id="product-list"></div>'
    assert signals(body, "content_words", "headed_listings", "long_page") == (1, 1, 0)


def test_the_main_element_of_a_long_page_is_examined_before_its_other_empty_elements():
    slots = "".join(f'<span class="flag-{n}"></span>' for n in range(100))
    text = "".join(f"<p>{SENTENCE} {n}</p>" for n in range(500))
    body = f'{slots}<main><h1>Ropes</h1><div id="product-list"></div>{text}</main>'
    assert signals(body, "long_page", "headed_listings") == (1, 1)


def test_of_a_long_page_the_rest_is_only_measured_and_searched_for_scripts():
    body = "".join(f"<p>{SENTENCE} {n}</p>" for n in range(2000)) + '<script src="/late.js"></script>'
    survey = survey_page(page(body))
    assert survey.outline.is_long
    assert len(survey.outline.pieces) < 400
    assert survey.main_words == pytest.approx(2000 * 12, rel=0.15)
    assert survey.scripts.counts["own"] == 1


def test_a_letter_of_an_unspaced_script_is_half_a_word():
    assert signals("<p>港の事務所は朝開く harbour office</p>", "content_words") == (6.5,)


def test_links_count_distinct_pages():
    anchors = "".join(
        f'<a href="{href}">a</a>' for href in ("/a", "/a", "#top", "mailto:a@b", "https://b.example/")
    )
    assert survey_page(page(anchors)).text.pages == {"/a", "https://b.example/"}


def test_scripts_are_told_apart_by_origin_and_name():
    addresses = (
        "/assets/index-4f9c2a1b.js", "https://static.harbour.example/data-loader.js", "js/jquery.min.js",
        "https://cdn.example/papaparse.js", "https://www.googletagmanager.com/gtag/js",
    )  # fmt: skip
    head = (
        "".join(f'<script src="{address}"></script>' for address in addresses)
        + '<script type="text/plain">x</script>'
    )
    counts = survey_page(page("", head), URL).scripts.counts
    traits = ("runnable", "own", "bundle", "loader", "library", "third_party", "tracker", "data_library")
    assert [counts[trait] for trait in traits] == [5, 3, 1, 1, 1, 1, 1, 1]


def test_inline_code_is_read_unless_it_is_a_tracker():
    code = "fetch('a.json').then(rows => { list.innerHTML = rows; location.replace(next) })"
    names = ("code_fetches", "code_writes", "redirect_per_word", "working_scripts")
    assert signals(f"<script>{code}</script>", *names) == (1, 1, 1, 1)
    assert signals(f"<script>gtag('js'); {code}</script>", *names) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("body", "sign"),
    [
        ('<div id="app"> <!-- x --> </div>', "mount"),
        ("<main></main>", "main"),
        ('<ul id="x"></ul>', "listing"),
        ('<div id="berths"></div>', "listing"),
        ('<div id="news"></div>', "subject"),
        ('<div class="search-results"><p>Ropes</p><div id="products"></div></div>', "subject"),
        ('<div id="c4f9a2b"></div>', "hashed"),
        ('<div id="site-header"></div>', "menu"),
        ('<div data-include="top.html"></div>', "sourced"),
        ('<h2>Boats</h2><div id="x"></div>', "headed"),
        ('<button>Go</button><div id="x"></div>', "after_control"),
        ("<div id=x></div><script>document.getElementById('x')</script>", "named_by_code"),
        ('<div id="boatGrid"></div><script src="boats.js"></script>', "named_like_script"),
        ("<div><!-- filled in by JavaScript --></div>", "comment"),
        ("<h1>Boote</h1><p>Wird geladen…</p>", "waiting"),
        ('<div class="skeleton"></div>', "waiting"),
        ("<p>{{ boat.name }}</p>", "waiting"),
        ('<template id="B:0"></template>', "waiting"),
    ],
)
def test_each_sign_of_an_open_container_is_seen(body, sign):
    assert [sign in each.signs for each in survey_page(page(body)).containers.open] == [True]


@pytest.mark.parametrize(
    "body",
    [
        '<dialog><div id="news-list"></div></dialog>',
        '<div class="modal"><div id="news-list"></div></div>',
        f'<header>{NAV}<div id="news-list"></div></header>',
        '<div id="news-list" hidden></div>',
        '<div id="overlay"></div>',
        '<div data-md-theme="dark"></div>',
        '<div id="gallery"><img src="a.png"></div>',
        '<template id="B:0"></template><p>Loading…</p><div hidden id="S:0">Boats</div>',
    ],
)
def test_what_awaits_no_content_is_no_open_container(body):
    assert signals(f"<p>Harbour</p>{body}", "open_containers") == (0,)


@pytest.mark.parametrize(
    "notice",
    [
        "Please enable JavaScript.",
        "Bitte aktivieren Sie JavaScript.",
        "Включите JavaScript",
        "请启用JavaScript",
        "JavaScriptを有効にしてください",
    ],
)
def test_a_notice_is_no_content(notice):
    assert signals(f"<noscript>{notice}</noscript>", "noscript_asks_for_js", "content_words") == (1, 0)


def test_a_copy_of_the_page_in_noscript_is_its_text_and_a_long_notice_is_not():
    names = ("noscript_copy", "open_mounts", "content_headings")
    assert signals(f'<div id="app"></div><noscript><h2>Quay</h2>{PROSE}</noscript>', *names) == (1, 0, 1)
    notice = f"<h1>Sorry</h1><p>{SENTENCE * 5}</p><p>{SENTENCE}</p>{NAV}"
    assert signals(f'<div id="app"></div><noscript>{notice}</noscript>', *names) == (0, 1, 0)


def test_state_counts_the_prose_that_the_page_does_not_show():
    text = f"{SENTENCE}Call any day."
    state = f'<script>window.__STATE__ = {{"text": "{text}", "class": "{"a-b c-d " * 9}"}}</script>'
    assert signals(state, "unshown_per_word") == (pytest.approx(14 / 30),)
    assert signals(f"<p>{text}</p>{state}", "unshown_per_word") == (0,)
    assert signals(f"<script>\n// {text}\nstart();\n// {text}\n</script>", "unshown_per_word") == (0,)


def test_a_container_at_the_top_of_a_shadow_root_is_counted():
    body = '<x-y><template shadowrootmode="open"><div id="items"></div></template></x-y>'
    assert signals(body, "open_with_id") == (1,)


@pytest.mark.parametrize("reference", ["&#" + "9" * 5000, "&#x" + "f" * 5000, "&#xd800;", "&#0;"])
def test_a_character_reference_out_of_range_in_noscript_is_read_past(reference):
    assert signals(f"<noscript>Please enable{reference} JavaScript</noscript>", "noscript_asks_for_js") == (
        1,
    )


def test_a_menu_that_a_documentation_tool_draws_counts_for_less_beside_more_links():
    head = '<script src="../navtree.js"></script><script src="menudata.js"></script>'
    names = ("scripted_menus", "scripted_menus_per_link")
    assert signals(PROSE, *names, head=head) == (2, 2 / 3)
    assert signals(PROSE + LINKS, *names, head=head) == (2, 2 / 11)
    assert signals("<p>Doxygen writes navtree.js and menudata.js</p>", *names) == (0, 0)


def test_a_heading_with_nothing_under_it_is_bare():
    assert signals(f"<h1>Ropes</h1>{PROSE}<h2>Reviews</h2><span></span>", "bare_heading_share") == (1 / 4,)
    assert signals(f"<h1>Ropes</h1>{PROSE}<h2>Reviews</h2><p>None</p>", "bare_heading_share") == (0,)
