import pytest
from support.pages import PROSE

from jsgate.features.extract import survey_page
from jsgate.memory.notes import Note
from jsgate.memory.page_kinds import sketch_of

URL = "https://harbour.example/boats/ada"
HTML = """<script src="/js/app.4f9c2a1b.js?v=1"></script><script>window.boat = {id: 17, name: "Ada"}</script>
<main><article id="post-17" class="post tag-sail"><h1>Ada</h1><div id="log-17"></div><p>A ketch.</p></article></main>"""


def sketch(html=HTML, url=URL):
    return sketch_of(survey_page(html, url), url, 0.25)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("17", "2048"),
        ("Ada", "Bo"),
        ("4f9c2a1b.js?v=1", "be01d7c3.js?v=x"),
        ("tag-sail", "tag-steam"),
        ("<p>", "<ul><li>Oak</ul><p>"),
    ],
)
def test_content_ids_and_builds_do_not_change_the_kind(old, new):
    assert sketch(HTML.replace(old, new)).kind == sketch().kind


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("app.", "shop."),
        ("window.boat", "fetch"),
        ("<p>", "<div id=reviews></div><p>"),
        ("<p>", "<div class='reviews wide'></div><p>"),
        ("<p>", "<ul></ul><p>"),
    ],
)
def test_other_scripts_or_containers_make_another_kind(old, new):
    assert sketch(HTML.replace(old, new)).kind != sketch().kind


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("/boats/ada", "/boats/bo/", True),
        ("/ada/", "/bo/", True),
        ("/2024/a", "/2025/b", True),
        ("/find?q=a", "/find?page=2", True),
        ("/find", "/find?q=a", False),
        ("/boats/a", "/news/a", False),
    ],
)
def test_of_the_address_only_the_top_directory_and_having_a_query_count(first, second, same):
    kinds = [sketch(url=f"https://harbour.example{path}").kind for path in (first, second)]
    assert (kinds[0] == kinds[1]) is same


def test_a_container_counts_at_the_end_of_a_long_page_too():
    long = HTML.replace("<p>A ketch.</p>", PROSE * 40 + "<hr>")
    assert sketch(long.replace("<hr>", '<ul id="crew">\n</ul>')).kind > sketch(long).kind


def test_a_sketch_comes_back_from_the_file_as_it_was():
    page = sketch()
    assert Note.from_json(Note(page).to_json()).page == page
