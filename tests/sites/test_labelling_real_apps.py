import pytest
from support.browser import collect
from support.loopback import LoopbackSite
from support.pages import PROSE, page

from jsgate.datasets.labelling.labeller import label_capture
from jsgate.features.content.diff import LabelRule

LABELS = {
    "react-client": "render",
    "vue-client": "render",
    "late-data": "render",
    "added-links": "render",
    "shadow-dom": "render",
    "react-hydrated": "static",
    "vue-hydrated": "static",
    "cookie-banner": "static",
    "unhidden": "static",
    "legacy-charset": "static",
}


@pytest.fixture(scope="module")
def captures(serve_apps, tmp_path_factory):
    with LoopbackSite() as site:
        urls = serve_apps(site)
        by_url = collect(tmp_path_factory.mktemp("apps"), urls.values(), workers=3)
    return {name: by_url[url] for name, url in urls.items()}


@pytest.mark.parametrize("name", LABELS)
def test_a_working_app_is_labelled_by_what_its_script_adds(captures, name):
    assert b'data-mounted="true"' in captures[name].rendered
    assert label_capture(captures[name], LabelRule()).label == LABELS[name]


def test_an_app_that_crashes_is_unusable(captures):
    row = label_capture(captures["crash"], LabelRule())

    assert (row.label, row.unusable) == (None, "blank render")


def test_links_alone_make_a_page_render(captures):
    row = label_capture(captures["added-links"], LabelRule())

    assert row.new_links == 8
    assert row.new_words < LabelRule().new_words / 2


@pytest.mark.parametrize(
    ("name", "static_only", "rendered_only"),
    [("cookie-banner", b'"false"', b"We use cookies"), ("unhidden", b"<section hidden", b"<section>")],
)
def test_a_change_that_is_not_content_gains_no_word(captures, name, static_only, rendered_only):
    static, rendered = captures[name].response.body, captures[name].rendered

    assert (static_only in static, static_only in rendered) == (True, False)
    assert (rendered_only in static, rendered_only in rendered) == (False, True)
    assert label_capture(captures[name], LabelRule()).new_words == 0


def test_a_legacy_charset_reads_the_same_on_both_sides(captures):
    static, rendered = (copy.content for copy in captures["legacy-charset"].copies())

    assert "Сад лежит на южном склоне" in static.text
    assert static.text == rendered.text


def test_text_in_a_closed_shadow_root_is_a_gain(site, tmp_path):
    script = f"document.querySelector('div').attachShadow({{mode: 'closed'}}).innerHTML = `{PROSE}`"
    url = site.add("/", page(f"<div></div><script>{script}</script>"))

    assert label_capture(collect(tmp_path, [url], workers=1)[url], LabelRule()).label == "render"
