from pathlib import Path

import pytest
from support.pages import NAV, PROSE, SHELL, page

from jsgate.features.extract import FEATURE_NAMES, extract, survey_page
from jsgate.features.signals.catalogue import catalogue
from jsgate.features.signals.fingerprints import FRAMEWORKS

URL = "https://www.harbour.example/news"


def signals(body, *names, head=""):
    values = extract(page(body, head), URL)
    return tuple(values[name] for name in names)


def test_each_signal_has_its_own_name_and_the_docs_list_them_all():
    assert len(set(FEATURE_NAMES)) == len(FEATURE_NAMES)
    assert (Path(__file__).parents[3] / "docs/features.md").read_text("utf-8") == catalogue() + "\n"


def test_main_text_leaves_out_the_boilerplate_scripts_styles_and_inert_templates():
    body = (
        f"{NAV}<main>one two <a href=/x>three<style>a{{b:c}}</style></a><script>var four</script>"
        "<template>five</template></main><footer>six seven</footer>"
    )
    assert signals(body, "words", "main_words", "links") == (11, 3, 7)


@pytest.mark.parametrize(
    ("wrapper", "main_words"),
    [
        ('<div class="sidebar">{}</div>', 0),
        ('<div class="site-footer">{}</div>', 0),
        ('<div class="doc has-sidebar">{}</div>', 10),
        ('<section class="nav-content-wrap">{}</section>', 10),
        ('<div class="sidebar-right"><main>{}</main></div>', 10),
        ('<div class="menu-open"><article>{}</article></div>', 10),
        ("<header><main>{}</main>", 10),
    ],
)
def test_a_layout_named_for_its_sidebar_or_menu_still_holds_main_text(wrapper, main_words):
    body = NAV + wrapper.format("".join(f"<p>part {letter}</p>" for letter in "abcde"))
    assert signals(body, "main_words") == (main_words,)


def test_a_letter_of_an_unspaced_script_is_half_a_word():
    assert signals("<p>港の事務所は朝開く harbour office</p>", "words") == (6.5,)


def test_links_count_distinct_pages():
    anchors = "".join(
        f'<a href="{href}">a</a>' for href in ("/a", "/a", "#top", "mailto:a@b", "https://b.example/")
    )
    assert signals(anchors, "links", "relative_links", "other_anchors") == (2, 1, 3)


def test_scripts_are_told_apart_by_origin_and_name():
    addresses = (
        "/assets/index-4f9c2a1b.js", "https://static.harbour.example/data-loader.js", "js/jquery.min.js",
        "https://cdn.example/papaparse.js", "https://www.googletagmanager.com/gtag/js",
    )  # fmt: skip
    head = (
        "".join(f'<script src="{address}"></script>' for address in addresses)
        + '<script type="text/plain">x</script>'
    )
    names = (
        "scripts",
        "own_scripts",
        "bundles",
        "loader_scripts",
        "library_scripts",
        "third_party_scripts",
        "trackers",
    )
    assert signals("", *names, "data_libraries", head=head) == (5, 3, 1, 1, 1, 1, 1, 1)


def test_inline_code_is_read_unless_it_is_a_tracker():
    code = "fetch('a.json').then(rows => { list.innerHTML = rows; location.replace(next) })"
    names = ("code_fetches", "code_writes", "code_redirects", "trackers")
    assert signals(f"<script>{code}</script>", *names) == (1, 1, 1, 0)
    assert signals(f"<script>gtag('js'); {code}</script>", *names) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ('<div id="app"> <!-- x --> </div>', "empty_mounts"),
        ("<main><div></div></main>", "empty_main"),
        ("<ul></ul>", "empty_lists"),
        ("<boat-list></boat-list>", "empty_custom_elements"),
        ('<div id="site-header"></div>', "empty_frames"),
        ('<h2>Boats</h2><div id="x"></div>', "empty_after_heading"),
        ("<div id=x></div><script>document.getElementById('x')</script>", "empty_named_by_code"),
        ('<div id="boatGrid"></div><script src="boats.js"></script>', "empty_script_namesakes"),
        ("<div><!-- filled in by JavaScript --></div>", "filling_comments"),
        ("<h1>Boote</h1><p>Wird geladen…</p>", "loading_notices"),
        ('<div class="skeleton"></div>', "skeletons"),
        ("<p>{{ boat.name }}</p>", "mustaches"),
    ],
)
def test_each_kind_of_empty_container_is_counted(body, name):
    assert signals(body, name) == (1,)
    assert signals(PROSE, name) == (0,)


def test_a_container_between_the_header_and_the_footer_is_in_neither():
    top, bottom, container = "<header>{}</header>", "<footer>Terms</footer>", '<div id="news-list"></div>'
    between = signals(top.format(NAV) + container + bottom, "best_container")
    assert between > signals(top.format(NAV + container + NAV) + bottom, "best_container")


def test_a_container_for_content_outscores_an_ornament_or_one_in_a_dialog():
    def score(body):
        return signals(f"<p>Harbour</p>{body}", "best_container")[0]

    assert score('<div id="news-list"></div>') > score('<dialog><div id="news-list"></div></dialog>')
    assert score('<div id="news-list"></div>') > score('<div id="overlay"></div>')
    assert score('<div id="gallery"><img src="a.png"></div>') == 0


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
    assert signals(f"<noscript>{notice}</noscript>", "noscript_plea", "words") == (1, 0)


def test_a_pixel_and_a_copy_of_the_page_are_no_notice():
    names = ("noscript_plea", "noscript_pixel", "noscript_words")
    assert signals('<noscript><img width="1" height="1" src="/p"></noscript>', *names) == (0, 1, 0)
    assert signals("<noscript><h1>Harbour</h1><p>Open daily</p></noscript>", *names) == (0, 0, 3)


def test_state_counts_the_prose_that_the_page_does_not_show():
    sentence = "The first boats come in at six with the catch"
    state = f'<script>window.__STATE__ = {{"text": "{sentence}", "class": "a-b c-d e-f g-h"}}</script>'
    assert signals(state, "unshown_state") == (pytest.approx(10 / 30),)
    assert signals(f"<p>{sentence}</p>{state}", "unshown_state") == (0,)
    assert signals('<script type="application/ld+json">{}</script>', "json_ld_size", "scripts") == (2, 0)


@pytest.mark.parametrize(
    ("html", "name", "prerendered", "shell"),
    [
        ('<app-root ng-version="17" ng-server-context="ssg">a</app-root>', "angular", True, False),
        ("<app-root></app-root>", "angular", False, False),
        (
            '<div id="__nuxt">a</div><script type="application/json" id="__NUXT_DATA__" data-ssr="true">[]</script>',
            "nuxt",
            True,
            False,
        ),
        (
            '<div id="__nuxt"></div><script type="application/json" id="__NUXT_DATA__" data-ssr="false">[]</script>',
            "nuxt",
            False,
            True,
        ),
        (
            '<body><template data-dgst="BAILOUT_TO_CLIENT_SIDE_RENDERING"></template>'
            "<script>self.__next_f.push()</script>",
            "next-app",
            False,
            True,
        ),
        ('<astro-island client="only"></astro-island>', "astro", False, True),
        ("<script>window.$docsify = {}</script>", "docsify", False, True),
        ('<meta name="Generator" content="WordPress 6">', "wordpress", False, False),
        (SHELL, "vite", False, False),
    ],
)
def test_a_fingerprint_tells_a_prerendered_page_from_a_shell(html, name, prerendered, shell):
    found = survey_page(html).fingerprints
    assert (found.names, found.prerendered, found.shell) == ((name,), prerendered, shell)


def test_an_article_about_frameworks_has_no_fingerprint():
    assert len(FRAMEWORKS) >= 40
    assert survey_page(page("<p>Load /_nuxt/ files, react-dom and window.$docsify.</p>")).frameworks == ()


def test_a_container_at_the_top_of_a_shadow_root_is_counted():
    body = '<x-y><template shadowrootmode="open"><div id="items"></div></template></x-y>'
    assert signals(body, "empty_with_id") == (1,)


@pytest.mark.parametrize("reference", ["&#" + "9" * 5000, "&#x" + "f" * 5000, "&#xd800;", "&#0;"])
def test_a_character_reference_out_of_range_in_noscript_is_read_past(reference):
    assert signals(f"<noscript>Please enable{reference} JavaScript</noscript>", "noscript_plea") == (1,)
