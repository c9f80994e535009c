"""The gain in the main content, and what widgets and dialogs add."""

import random
from itertools import islice, product
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import PROSE, SHELL, page

from jsgate.features.content.diff import LabelRule, Verdict, find_gain, verdict
from jsgate.features.content.text import read_content
from jsgate.features.content.wording import mark_new_words

URL = "https://harbour.example/"


def names(count, stem):
    return [stem + "".join(end) for end in islice(product(ascii_lowercase, repeat=3), count)]


def words(count, stem="new"):
    return " ".join(names(count, stem))


def menu(count, stem):
    return f"<ul>{''.join(f'<li><a href=/{name}>{name}</a></li>' for name in names(count, stem))}</ul>"


def gain(static, rendered):
    return find_gain(read_content(page(static), URL), read_content(page(rendered), URL, rendered=True))


CARDS = "".join(
    f"<div><a href=/{name}>{name}a {name}b {name}c</a><b>£20</b></div>" for name in names(20, "rope")
)
BLURBS = "".join(f"<a href=/{name}><b>{name}</b><i>{words(4, name)}</i></a>" for name in names(300, "aisle"))
FRAMES = {
    "landmarks": f"<header>{BLURBS}</header><div>{{}}</div><footer><p>{words(300, 'legal')}</p></footer>",
    "roles": f"<div role=navigation>{BLURBS}</div>{{}}<div role=contentinfo>{words(300, 'legal')}</div>",
    "main alone": f"<div>{BLURBS}</div><main>{{}}</main><div>{words(300, 'legal')}</div>",
    "link density": f"<div><div>{menu(900, 'top')}</div>{{}}<div>{menu(600, 'foot')}</div></div>",
    "position": f"<div>{BLURBS}</div>{{}}",
    "a menu inside main": f"<main>{{}}<div>{menu(1500, 'side')}</div></main>",
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("listing", [CARDS, menu(60, "post")], ids=["cards", "links"])
def test_a_listing_is_a_gain_however_large_the_boilerplate(frame, listing):
    diff = gain(frame.format("<h1>Ropes</h1>"), frame.format(f"<h1>Ropes</h1><div>{listing}</div>")).diff
    assert diff.text_gain < 0.1 and diff.main_words - diff.new_figures == 60 and diff.main_gain > 0.9
    assert verdict(diff, LabelRule(new_links=200)) == Verdict("render")
    assert verdict(diff, LabelRule(new_links=200, main_words=200)) == Verdict("static")


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_note_beside_a_long_article_or_a_full_listing_is_little_gain(frame):
    for content in (f"<h1>Ropes</h1><p>{words(500, 'old')}</p>", f"<h1>Ropes</h1>{CARDS}{PROSE * 2}{BLURBS}"):
        diff = gain(frame.format(content), frame.format(f"{content}<p>{words(25)}</p>")).diff
        assert (diff.main_words, verdict(diff)) == (25, Verdict("static"))


def test_a_footer_added_by_script_is_a_gain_but_not_in_the_main_content():
    static = f"<main>{PROSE}</main>"
    diff = gain(static, f"{static}<div><p>{words(60)}</p></div>").diff
    assert (diff.new_words, diff.main_words, verdict(diff)) == (60, 0, Verdict("render"))


@pytest.mark.parametrize("title", ["", "<h1>Notes</h1>"])
def test_a_table_of_short_cells_is_main_content_wherever_the_title_stands(title):
    table = f"<table>{''.join(f'<tr><td>{name}' for name in names(900, 'boat'))}</table>{title}"
    assert verdict(gain(table, f"{table}<p>{words(50)}</p>").diff) == Verdict("static")


def test_the_header_of_an_article_is_main_content():
    assert gain("", f"<article><header><p>{words(50)}</p></header></article>").diff.main_words == 50


NOTICE = f"<h2>Yksityisyys</h2><p>{words(300)}</p><button>Selvä</button>{menu(30, 'vendor')}"


@pytest.mark.parametrize(
    "addition",
    [
        f'<div role="dialog" class="x1">{NOTICE}</div>',
        f'<div aria-modal="true">{NOTICE}</div>',
        f"<dialog><article>{NOTICE}</article></dialog>",
        f'<div style="position: fixed; inset: 0">{NOTICE}</div>',
        f"<footer>Harbour</footer><div>{NOTICE}</div>",
        f'<nav><div role="dialog"><form><input></form><p>{words(300)}</p></div></nav>',
        f"<select>{''.join(f'<option>{name}' for name in names(200, 'land'))}</select>",
        f"<div role=listbox><div>{words(200)}</div></div>",
        "".join(f"<label><input type=checkbox>{name}</label>" for name in names(200, "brand")),
        "".join(f"<a role=button>{name}</a><button>{name}s</button>" for name in names(100, "tool")),
    ],
    ids=range(10),
)
def test_dialogs_and_widgets_are_no_gain_but_stay_in_the_text(addition):
    static = f"<main><h1>Harbour</h1>{PROSE}</main>"
    found = gain(static, static + addition)
    assert (found.diff.new_words, found.diff.new_links, found.passages, found.links) == (0, 0, (), ())
    assert sum(passage.new_words for passage in found.uncounted) >= 200
    assert verdict(found.diff) == Verdict("static")
    assert read_content(static + addition, rendered=True).words > 200


@pytest.mark.parametrize(
    "addition",
    [
        f"<div role=button><h3>Card</h3>{words(5)}</div>" + f"<button>{words(60, 'card')}</button>",
        f"<div role=listbox><div role=option><p>{words(60)}</p></div></div>",
        f"<div role=dialog><main>{words(60)}</main></div>",
        f"<div role=dialog><nav>{menu(9, 'section')}</nav></div>",
    ],
    ids=["cards", "carousel", "page in a dialog", "menu in a dialog"],
)
def test_content_that_is_marked_up_as_a_widget_or_a_dialog_counts(addition):
    assert verdict(gain(PROSE, PROSE + addition).diff) == Verdict("render")


def test_a_shell_that_becomes_a_form_needs_a_browser_and_one_that_shows_only_a_dialog_is_blank():
    form = "".join(f"<label>{name}<input></label>" for name in names(8, "field"))
    assert verdict(gain(SHELL, form).diff) == Verdict("render")
    assert verdict(gain(SHELL, f"<dialog>{NOTICE}</dialog>").diff) == Verdict(None, "blank render")


def test_a_long_consent_dialog_is_left_out_of_the_text():
    dialog = f"<div role=dialog><p>We use cookies.</p><button>Accept all</button>{NOTICE}</div>"
    content = read_content(f"<p>Tides</p>{dialog}", URL, rendered=True)
    assert (content.text, content.links) == ("Tides", ())


def test_a_gain_lists_its_passages_and_links():
    found = gain(PROSE, f"{PROSE}<p>Gulls cry. The harbour office opens</p><a href=/a></a><p>GULLS, cry!</p>")
    assert [(passage.wording, passage.new_words) for passage in found.passages] == [
        ("gulls cry the harbour office opens", 2),
        ("gulls cry", 2),
    ]
    assert found.links == (URL + "a",)


def test_new_words_are_those_that_a_plain_search_finds():
    chance = random.Random(0)

    def wordings():
        return [" ".join(chance.choices("abcd", k=chance.randint(1, 6))) for _ in range(chance.randint(0, 5))]

    def search(known, items):
        size = min(3, len(items))
        starts = [at for at in range(len(items) - size + 1) if " ".join(items[at : at + size]) in known]
        return bytes(not any(at <= word < at + size for at in starts) for word in range(len(items)))

    for _ in range(300):
        known, changed = wordings(), wordings()
        assert mark_new_words(known, changed) == [search(" ".join(known), w.split()) for w in changed]


TAGS = ["main", "nav", "footer", "article", "dialog", "button", "select", "h1", "a href=/a", "div role=menu"]
TAGS += ["template shadowrootmode=open", "template", "noscript", "svg", "table", "div class=cookie-bar", "p"]
TREES = st.recursive(
    st.sampled_from(["", " ", "OK", "cookies", "満潮", "&#" + "9" * 5000, words(30), menu(5, "post")]),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag.split()[0]}>",
        st.sampled_from(TAGS),
        st.lists(inner),
    ),
    max_leaves=15,
)


@given(TREES, TREES)
def test_any_two_trees_give_shares_and_the_main_gain_is_part_of_the_whole(static, rendered):
    diff = gain(static, rendered).diff
    assert 0 <= diff.main_words <= diff.new_words <= diff.rendered_words
    assert 0 <= diff.main_gain <= 1 and 0 <= diff.link_gain <= 1


def test_a_fixed_box_with_a_button_is_a_dialog_before_the_content_too_unless_it_is_the_app():
    static, overlay = f"<main><h1>Harbour</h1>{PROSE}</main>", f'<div style="position:fixed">{NOTICE}</div>'
    assert verdict(gain(static, overlay + static).diff) == Verdict("static")
    assert verdict(gain(SHELL, overlay).diff) == Verdict("render")
