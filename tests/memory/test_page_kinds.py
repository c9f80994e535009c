import pytest

from jsgate.features.html.document import parse
from jsgate.memory.page_kinds import kind_of

URL = "https://harbour.example/boats/ada"
HTML = """<script src="/js/app.4f9c2a.js?v=1"></script><script>window.boat = {id: 17}</script>
<main><article id="post-17" class="post tag-sail"><h1>Ada</h1><p>A ketch.</p></article></main>"""


def template(html=HTML, url=URL):
    return kind_of(parse(html), url)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("17", "2048"),
        ("4f9c2a.js?v=1", "be01d7.js?v=x"),
        ("tag-sail", "tag-steam"),
        ("<p>", "<ul><li>Oak</ul><p>"),
    ],
)
def test_content_ids_and_builds_do_not_change_the_template(old, new):
    assert template(HTML.replace(old, new)) == template()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("app.", "shop."),
        ("window.boat", "fetch"),
        ('"post ', '"listing '),
        ("<p>", "<div id=reviews></div><p>"),
    ],
)
def test_other_scripts_blocks_or_containers_make_another_template(old, new):
    assert template(HTML.replace(old, new)) != template()


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("/boats/ada", "/boats/bo/", True),
        ("/ada/", "/bo/", True),
        ("/2024/a", "/2025/b", True),
        ("/boats/a", "/news/a", False),
    ],
)
def test_of_the_address_only_the_top_directory_counts(first, second, same):
    assert (
        template(url=f"https://harbour.example{first}") == template(url=f"https://harbour.example{second}")
    ) is same
