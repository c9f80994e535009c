import random

import pytest
from support.pages import PROSE

from jsgate.features import copy as copies
from jsgate.features import whole_page
from jsgate.features.copy import Copy
from jsgate.features.html.document import parse
from jsgate.features.whole_page import read_whole, whole_html

URL = "https://harbour.example/boats/"
TEXT = "The tide turns twice a day, and the harbour master posts the hours on the quay every morning."
NOTE = "Boats of over twelve metres moor on the outer wall, where the water is deep at any hour."


def page(content):
    return f'<nav><a href="/">Home</a></nav><main><h1>Boats</h1><p>{TEXT}</p>{content}</main><footer>Harbour</footer>'


def pair(static, rendered, url=None):
    copy = Copy(static, URL)
    return copy, copy.after_render(rendered, url)


def table(numbers):
    rows = (f'<tr><td><a href="{n}">Boat {n}</a><td>{"North" if n % 2 else "South"}<td>{n}' for n in numbers)
    return f"<table><thead><tr><th>Name<th>Quay<th>Berth<tbody>{''.join(rows)}</table>"


def paged(numbers):
    pages = "<button>1</button><button>2</button><a href=#>11</a>"
    return f"<div><label>Search:<input></label><div>{table(numbers)}</div><p>Showing 1 to 10 of 18</p>{pages}</div>"


def test_a_table_that_script_pages_keeps_all_its_rows_as_one_table():
    copies = pair(page(table(range(18))), page(paged(range(10))))
    whole = read_whole(*copies)
    assert read_whole(copies[0]).article.markdown.partition("|")[2] in whole.article.markdown
    assert "Boat 17\nNorth\n17\nShowing" in whole.text and f"{URL}17" in whole.links
    assert "Boat" not in whole.js_text
    assert len(parse(whole_html(*copies)).css("tbody > tr")) == 18


def test_rows_are_kept_once_however_script_sorts_and_filters_them():
    chance = random.Random(0)
    for _ in range(40):
        shown = chance.sample(range(18), chance.randint(0, 18))
        markdown = read_whole(*pair(page(table(range(18))), page(paged(shown)))).article.markdown
        (block,) = (block for block in markdown.split("\n\n") if block.startswith("|"))
        assert sorted(int(row.split("|")[3]) for row in block.split("\n")[2:]) == list(range(18))


@pytest.mark.parametrize(
    "rendered",
    [
        "<div id=app></div>",
        "<h2>Application error: a client-side exception has occurred</h2>",
        "<nav><a href=/>Home</a></nav><main><p>Something went wrong</p></main><footer>Harbour</footer>",
    ],
)
def test_an_app_that_crashes_does_not_wipe_the_page(rendered):
    copies = pair(page(PROSE), rendered)
    static, whole = read_whole(copies[0]), read_whole(*copies)
    assert static.article.markdown in whole.article.markdown
    assert set(static.text.split("\n")) <= set(whole.text.split("\n"))
    assert TEXT in whole_html(*copies)


def test_a_lost_part_stands_in_its_place_beside_what_script_added_and_keeps_its_links():
    static = page(f'<section><p>{NOTE} <a href="map">Map</a></p><p>Loading…</p></section><h2>Prices</h2>')
    whole = read_whole(*pair(static, page("<h2>Prices</h2><p>£12 a night</p>"), "https://harbour.example/"))
    assert (
        whole.article.markdown == f"# Boats\n\n{TEXT}\n\n{NOTE} [Map]({URL}map)\n\n## Prices\n\n£12 a night"
    )
    assert whole.js_text == "£12 a night"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>Loading…</p>", ""),
        (
            "<p>Please wait while we ask the harbour office for the list of all the boats that are in today</p>",
            "",
        ),
        ('<div class="card-skeleton"><h3>Boat name</h3><p>Some words about it</p></div>', ""),
        ("<ul><li>{{ boat.name }} of {{ boat.port }}</ul>", ""),
        (
            "<div>You need to enable JavaScript to see the boats.</div><noscript>No list for you</noscript>",
            "",
        ),
        ('<p v-if="none">No boats are in today</p>', ""),
        ("<p>Hetkinen, haemme veneitä</p>", "<p>Seven boats</p>"),
        ("<p>Price: <b>£10.00</b> a night</p>", "<p>Price: <b>£12.00</b> a night</p>"),
        (f"<p>{NOTE}</p>", f"<p>{NOTE.replace('twelve', '<mark>12</mark>')}</p>"),
        (f"<p>{NOTE}</p>", f"<p>{''.join(f'<span>{letter}</span>' for letter in NOTE)}</p>"),
        (
            f'<h2 id="name">Boat name</h2><p id="about">{NOTE}</p>',
            '<h2 id="name">Tern</h2><p id="about">A ketch</p>',
        ),
        (f'<div class="cookie-banner">{NOTE}</div>', ""),
        ('<div class="boats"><p>None are in yet</p></div>', '<div class="boats"><h3>Tern</h3></div>'),
        ("<p>Write to <span>[email&#160;protected]</span></p>", "<p>Write to quay@harbour.example</p>"),
    ],
    ids=range(14),
)
def test_placeholders_and_older_wordings_are_not_put_back(before, after):
    copies = pair(page(before), page(after))
    assert read_whole(*copies).text == copies[1].content.text
    assert whole_html(*copies) == page(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>£12 a night</p>", "<p>Sign in to see prices</p>"),
        ("<p>£12 a night</p>", "<p>Loading…</p>"),
        ('<p id="price">£12 a night</p>', '<p id="price">£NaN a night</p>'),
        ('<p class="price">£12 a night</p>', '<div class="stars">4 of 5 stars</div>'),
        ('<p class="notice">Closed on Sundays</p>', '<div class="weather"><p>Sunny spells</p></div>'),
        ("<p>Closed on Sundays</p>", '<div role="dialog"><p>Join our list</p><button>Yes</button></div>'),
    ],
    ids=["figure gone", "spinner", "by id", "other figure", "other element", "dialog"],
)
def test_a_few_words_are_put_back_when_what_stands_in_their_place_is_no_update_of_them(before, after):
    whole = read_whole(*pair(page(before), page(after)))
    assert parse(before).body.text() in whole.article.markdown
    assert set(pair("", page(after))[1].content.text.split("\n")) <= set(whole.text.split("\n"))


def test_a_page_that_script_translates_is_given_once():
    english, finnish = ("".join(f"<p>{word} {n}{n}</p>" for n in "abcdefghijkl") for word in ("Boat", "Vene"))
    assert "Boat" not in read_whole(*pair(english, finnish)).text


@pytest.mark.parametrize(("rendered", "parses"), [(table(range(18)), [1, 1]), (paged(range(10)), [1, 2])])
def test_a_copy_is_parsed_once_and_a_rendered_one_again_only_to_put_content_back(
    monkeypatch, rendered, parses
):
    parsed = []
    for module in (copies, whole_page):
        monkeypatch.setattr(module, "parse", lambda markup: parsed.append(markup) or parse(markup))
    both = pair(page(table(range(18))), page(f"{rendered}<p>Added</p>"))
    trees = [copy.tree.html for copy in both]
    read_whole(*both)
    assert all(copy.survey and copy.main_text and not copy.frames for copy in both)
    assert [parsed.count(copy.markup) for copy in both] == parses and len(parsed) == sum(parses)
    assert [copy.tree.html for copy in both] == trees


FRAME = '<nav><a href="/">Up</a></nav><main><ul><li><a href="tern">Tern</a></ul></main>'
FRAMED = f"# Boats\n\n{TEXT}\n\n- [Tern](https://harbour.example/list/tern)\n\nEnd"


def test_a_frame_that_an_engine_wrote_inline_stands_in_its_place():
    inline = FRAME.replace('"', "&quot;")
    frame = '<iframe src="https://harbour.example/list/all"{}></iframe><p>End'
    copies = pair(page(frame.format("")), page(frame.format(f' srcdoc="{inline}"')))
    whole = read_whole(*copies)
    assert (whole.article.markdown, copies[1].frames) == (FRAMED, ())
    assert "https://harbour.example/list/tern" in whole.links


def test_fetched_frames_stand_in_their_place_with_no_engine():
    static = Copy(page('<iframe src="/outer"></iframe><p>End'), URL)
    outer = Copy('<frameset><frame src="list/all"><frame src="outer"></frameset>', static.frames[0])
    frames = {outer.url: outer, outer.frames[0]: Copy(FRAME, outer.frames[0])}
    whole = read_whole(static, frames=frames)
    assert whole.article.markdown == FRAMED
    assert "Tern\nEnd" in whole.text


def test_only_content_frames_count_and_that_of_another_site_is_a_link():
    frames = (
        '<iframe src="https://video.example/1" title="Film"></iframe><iframe src="/count" width="0"></iframe>'
        '<iframe hidden src="/hidden"></iframe><dialog><iframe src="/chat"></iframe></dialog><iframe></iframe>'
    )
    static = Copy(page(frames), URL)
    whole = read_whole(static)
    assert static.frames == () and whole.links == ("https://harbour.example/", "https://video.example/1")
    assert whole.article.markdown.endswith(f"{TEXT}\n\n[Film](https://video.example/1)")


def test_a_part_that_is_put_back_has_its_streamed_segments_and_not_their_fallbacks():
    outer, inner = (f'<!--$?--><template id="B:{n}"></template><p>Hold tight</p><!--/$-->' for n in range(2))
    segments = (
        f'<div hidden id="S:0"><p>{NOTE}</p>{inner}</div><div hidden id="S:1"><p>Dogs on a lead.</p></div>'
    )
    static = page(f"<section><h2>Rules</h2>{outer}<p>End</p></section>") + segments
    markdown = read_whole(*pair(static, page(""))).article.markdown
    assert markdown.endswith(f"## Rules\n\n{NOTE}\n\nDogs on a lead.\n\nEnd")


def test_a_text_that_script_cuts_short_keeps_its_end():
    assert NOTE in read_whole(*pair(page(f"<p>{NOTE}</p>"), page(f"<p>{NOTE[:-10]}…</p>"))).text


def test_short_cards_that_script_pages_are_kept():
    cards = [f"<div><a href=/{name}>Boat {name}</a></div>" for name in ("Anna", "Bella", "Cora", "Dina")]
    whole = read_whole(*pair(page("".join(cards)), page("".join(cards[:2]) + "<p>Page 1 of 2</p>")))
    assert "Boat Cora\nBoat Dina" in whole.text


def test_rows_of_short_figures_are_kept_once():
    rows = [f"<tr><td>{n}<td>{n * 7 % 10}" for n in range(8)]
    static, rendered = (
        page(f"<table><thead><tr><th>Rank<th>Score<tbody>{''.join(rows[:n])}</table>") for n in (8, 4)
    )
    assert read_whole(*pair(static, rendered)).text == read_whole(Copy(static, URL)).text


def test_the_marks_on_a_charts_axis_are_no_new_figures():
    ticks = [f"${n}.50" for n in range(1, 13)]
    chart, prices = "".join(map("<text>{}</text>".format, ticks)), "".join(map("<li>{}".format, ticks))
    assert read_whole(*pair(page(""), page(f"<svg>{chart}</svg>"))).gain.new_figures == 0
    assert read_whole(*pair(page(""), page(f"<ul>{prices}</ul>"))).gain.new_figures == 12
