"""Whatever a visitor can get to is kept, with its meaning."""

import pytest
from support.articles import read_article

from jsgate.features.content.text import read_content

URL = "https://harbour.example/docs/tides"
TEXT = "The tide turns twice a day, and the harbour master posts the hours on the quay every morning."
OTHER = "Boats of over twelve metres moor on the outer wall, where the water is deep at any hour."
MENU = '<a href="/">Home</a> <a href="/about">About us</a>'


def page(content, after=""):
    return (
        f"<!DOCTYPE html><nav>{MENU}</nav><main><p>{TEXT}</p>{content}</main><footer>Harbour</footer>{after}"
    )


def written(content, after=""):
    """The Markdown after the page's opening paragraph."""
    return read_article(page(content, after), URL).markdown.removeprefix(TEXT).strip()


def boundary(name, fallback):
    return f'<!--$?--><template id="{name}"></template>{fallback}<!--/$-->'


@pytest.mark.parametrize(
    ("content", "after", "expected"),
    [
        (
            boundary("B:0", "<p>Wait</p>") + "<p>End",
            '<div hidden id="S:0"><h2>Late</h2></div>',
            "## Late\n\nEnd",
        ),
        (
            boundary("appB:a", f"<!--$--><i>Wait</i><!--/$-->{boundary('appB:9', 'More')}") + "<p>End",
            '<div hidden id="appS:b">Inner</div>'
            f'<div hidden id="appS:a"><p>Outer</p>{boundary("appB:b", "Wait")}</div>',
            "Outer\n\nInner\n\nEnd",
        ),
        (
            '<table><tr><th>Day<th>High</tr><template id="P:1"></template></table>',
            '<table hidden><tbody id="S:1"><tr><td>Mon<td>6</tbody></table>',
            "| Day | High |\n| --- | --- |\n| Mon | 6 |",
        ),
        (boundary("B:0", "<p>Never came</p>"), "", "Never came"),
    ],
    ids=["one", "nested", "rows", "missing"],
)
def test_a_streamed_segment_stands_in_its_place(content, after, expected):
    assert written(content, after) == expected
    text = read_content(page(content, after)).text
    assert text.endswith("Harbour") and "Wait" not in text


@pytest.mark.parametrize(
    "html",
    [
        f'<div id="app" aria-hidden="true" inert><h1>Tides</h1><p>{TEXT}</p></div><dialog open>{OTHER * 3}</dialog>',
        f'<body style="display:none"><main hidden><h1>Tides</h1><p>{TEXT}</p></main><footer>{OTHER}</footer>',
        f'<div class="hidden"><h1>Tides</h1></div><div style="visibility:hidden"><p>{TEXT}</p></div>',
        f"<div aria-hidden=true><nav>{MENU}</nav><h1>Tides</h1><p>{TEXT}</p><form><input></form></div>"
        f'<div class="modal"><p>{OTHER}</p></div>',
    ],
)
def test_a_page_that_is_hidden_for_the_moment_is_read(html):
    assert read_article(html, URL).markdown == f"# Tides\n\n{TEXT}"


@pytest.mark.parametrize(
    "fold",
    [
        '<button class="accordion">Dogs</button><div class="panel" style="display:none"><p>On a lead.</p></div>',
        '<dl><dt><button aria-expanded="false">Dogs</button></dt><dd hidden>On a lead.</dd></dl>',
        '<div><div role="button" tabindex="0">Dogs</div><div class="d-none">On a lead.</div></div>',
        '<div><input type="checkbox" id="a"><label for="a">Dogs</label><div>On a lead.</div></div>',
        '<div><div><a href="#a" role="button">Dogs</a></div><div id="a" aria-hidden="true">On a lead.</div></div>',
        '<div><div class="q">Dogs</div><div style="display: none">On a lead.</div></div>',
        "<details><summary>Dogs</summary>On a lead.</details>",
    ],
)
def test_a_folded_section_keeps_its_title_and_its_text(fold):
    assert written(f"{fold}<p>End") == "Dogs\n\nOn a lead.\n\nEnd"


@pytest.mark.parametrize(
    "tabs",
    [
        "<div role=tablist><button role=tab aria-controls=n>North</button><button role=tab aria-controls=s>South"
        "</button></div><div id=n role=tabpanel>Deep</div><div id=s role=tabpanel hidden>Dry</div>",
        '<ul class="nav nav-tabs"><li><a href="#n">North</a><li><a href="#s">South</a></ul>'
        '<div class="tab-content"><div id=n>Deep</div><div id=s>Dry</div></div>',
        '<div class="tabbed-set"><input type=radio><input type=radio><div class="tabbed-labels"><label>North</label>'
        '<label>South</label></div><div><div class="block">Deep</div><div class="block">Dry</div></div></div>',
        "<div><nav><div role=tablist><b role=tab id=a>North</b><b role=tab id=b>South</b></div></nav></div>"
        "<section role=tabpanel aria-labelledby=a>Deep</section><section aria-labelledby=b hidden>Dry</section>",
    ],
    ids=["roles", "anchors", "labels", "labelled by"],
)
def test_each_tab_label_stands_before_its_panel(tabs):
    assert written(tabs) == "**North**\n\nDeep\n\n**South**\n\nDry"


DRAWN = '<span class="katex-html" aria-hidden="true"><span>x</span><span>2</span></span>'


@pytest.mark.parametrize(
    "formula",
    [
        '<span class="katex"><span class="katex-mathml"><math><semantics><mi>x</mi>'
        f'<annotation encoding="application/x-tex">x^2</annotation></semantics></math></span>{DRAWN}</span>',
        f'<span data-latex="x^2"><span class="katex">{DRAWN}</span></span>',
        '<span class="MathJax_Preview">x2</span><span class="MathJax">x2</span><script type="math/tex">x^2</script>',
        '<mjx-container><mjx-math aria-hidden="true"></mjx-math><mjx-assistive-mml><math><msup><mi>x</mi><mn>2</mn>'
        "</msup></math></mjx-assistive-mml></mjx-container>",
        '<span><span style="display: none"><math alttext="x^2"><mi>x</mi></math></span>'
        '<img src="/f.svg" aria-hidden="true" alt="x^2"></span>',
    ],
    ids=["KaTeX", "attribute", "MathJax 2", "MathJax 3", "with an image"],
)
def test_a_formula_is_given_once_as_its_source(formula):
    assert written(f"<p>Area {formula} here") == "Area `x^2` here"
    assert "Area x^2 here" in read_content(page(f"<p>Area {formula} here")).text


def test_a_formula_with_no_source_keeps_its_symbols():
    assert written(f'<p>Area <span class="katex">{DRAWN}</span>') == "Area x2"


@pytest.mark.parametrize(
    "image",
    [
        '<img src="/blank.gif" data-lazy-src="/boat.jpg" alt="Boat">',
        '<img src="data:image/svg+xml,%3Csvg%3E" data-srcset="/small.jpg 300w, /boat.jpg 900w" alt="Boat">',
        '<picture><source data-srcset="/boat.jpg"><img alt="Boat"></picture>',
        '<img data-echo="/boat.jpg" alt="Boat"><noscript><img src="/boat.jpg" alt="Boat"></noscript>',
        '<img src="/spinner.gif" data-hi-res="/boat.jpg" alt="Boat"><img src="/count" width="1" height="1">',
    ],
)
def test_a_lazy_image_has_its_own_address(image):
    assert written(image) == "![Boat](https://harbour.example/boat.jpg)"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<button><span>get</span><span>/boats</span><svg></svg></button>", "get /boats"),
        ("<div><button><strong>404</strong> <span>Gone</span></button></div>", "**404** Gone"),
        ("<p>Press <button>Moor</button> to stop.", "Press Moor to stop."),
        ("<button>5 m, £12</button><button>Add to basket</button>", "5 m, £12"),
        ("<div><button>Copy</button><pre>ls</pre></div>", "```\nls\n```"),
    ],
)
def test_a_button_is_kept_unless_it_is_a_bare_command(content, expected):
    assert written(content) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("H<sub>2</sub>O and log<sub>10</sub> x", "H_2O and log_10 x"),
        ("e<sup>-<i>kt</i></sup> or 2<sup><var>n</var> + 1</sup>", "e^-kt or 2^(n + 1)"),
        ("x<sub>i</sub><sup>2</sup> and 2<sup>2<sup>n</sup></sup>", "x_i^2 and 2^(2^n)"),
        ("The 21<sup>st</sup> Buoy<sup>®</sup>", "The 21st Buoy®"),
        ("<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>へ", "東京へ"),
        ("<ruby><rb>東</rb><rb>京</rb><rtc><rt>Tokyo</rt></rtc></ruby>の港", "東京の港"),
        ("<ruby>東\n  <rt>とう</rt>\n</ruby>\n<ruby>\n  京<rt>きょう</rt></ruby>", "東京"),
        ("東\n    京の港、\r\n朝の市場", "東京の港、朝の市場"),
        ("<span>東</span>\n<span>京</span>と\nTokyo\nBay", "東京と Tokyo Bay"),
        ("서울\n항구 東京 大阪", "서울 항구 東京 大阪"),
    ],
)
def test_the_text_and_the_markdown_keep_a_word_whole_and_a_figure_apart(content, expected):
    assert written(f"<p>{content}") == expected
    assert read_content(f"<p>{content}").text == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<table><tr><td>Mon<td>6<tr><td>Tue<td>7</table>", "Mon, 6; Tue, 7"),
        ("Open<table><tr><td>Mon<tr><td>Tue</table>", "Open Mon; Tue"),
        (
            "<div><table><tr><th>Day<th>High<tr><td>Mon<td><ul><li>6<li>18</ul></table></div>",
            "Day, High; Mon, 6; 18",
        ),
    ],
)
def test_a_table_in_a_cell_keeps_its_rows_apart(cell, expected):
    table = f"<table><tr><th>Quay<th>Hours<tr><td>North<td>{cell}</table>"
    assert written(table) == f"| Quay | Hours |\n| --- | --- |\n| North | {expected} |"


def cards(count):
    card = '<div><a href="/{0}"><img src="/{0}.jpg"></a><h3><a href="/{0}">Card {0}</a></h3><p>From £{0}</p></div>'
    return f"<div>{''.join(map(card.format, range(count)))}</div>"


STORY = "<article><h1>Tides</h1>" + "".join(f"<p>{day}: {OTHER}</p>" for day in range(20)) + "</article>"


@pytest.mark.parametrize(
    "margin",
    [
        cards(3),
        f'<section><h2>Card games</h2><div><a href="/ann">Ann</a><p>{TEXT}</p></div></section>',
        '<div><p>Card by post</p><form><input type="email"><button>Join</button></form></div>',
        "<div><span>Card any good?</span><button>Yes</button><button>No</button></div>",
        '<div>Card tags: <a href="/tides">tides</a> <a href="/moon">moon</a></div>',
    ],
    ids=["teasers", "comments", "form", "toolbar", "tags"],
)
def test_what_follows_a_long_article_is_left_out_of_the_markdown_only(margin):
    html = f"<main>{STORY}{margin}</main>"
    assert read_article(html, URL).markdown.endswith(f"19: {OTHER}")
    assert "Card" in read_content(html, URL).text


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Ropes</h1><p>{TEXT}</p>{cards(3)}",
        STORY + cards(12),
        f'{STORY}<div><a href="/a">Sizes</a><table><tr><th>Card<th>Price<tr><td>A<td>5</table></div>',
        f"{STORY}<section><h2>Card payments</h2><p>{TEXT}</p></section>",
        f"{STORY}<div><b>Card, £12</b><button>Add</button></div>",
        f'{STORY}<div><h3>Card?</h3><p>Yes, see <a href="/pay">how</a>.<h3>Cash?</h3><p>No.<h3>Why?</h3><p>Rain.</div>',
    ],
    ids=["short page", "listing", "table", "more text", "price", "questions"],
)
def test_listings_data_and_text_are_kept_beside_any_article(html):
    assert "Card" in read_article(f"<main>{html}</main>", URL).markdown


def replies(name):
    reply = (
        '<div class="{}"><a href="/{who}">{who}</a><p>{who} would moor there.</p><button>Like</button></div>'
    )
    return f"<section>{''.join(reply.format(name, who=who) for who in ('Ann', 'Bo'))}</section>"


@pytest.mark.parametrize(
    ("html", "url"),
    [
        (STORY + replies("answer"), URL),
        (STORY + replies("forum-reply"), URL),
        (STORY + replies("comment"), "https://harbour.example/forum/12"),
        (
            f'{STORY}{replies("comment")}<script type="application/ld+json">{{"@type": "QAPage"}}</script>',
            URL,
        ),
        (f'<div itemtype="https://schema.org/DiscussionForumPosting">{STORY}{replies("post")}</div>', URL),
    ],
    ids=["answers", "replies", "address", "JSON-LD", "microdata"],
)
def test_the_replies_to_a_long_first_post_are_kept_and_the_comments_under_an_article_are_not(html, url):
    markdown = read_article(f"<main>{html}</main>", url).markdown
    assert "Ann would moor" in markdown and "[Bo]" in markdown and "Bo would moor" in markdown
    assert "would moor" not in read_article(f"<main>{STORY}{replies('comment')}</main>", URL).markdown


def test_a_short_post_that_is_marked_up_like_the_first_is_kept_whatever_its_name():
    post = (
        '<div><a href="/{0}">{0}</a><span>1.3.2024</span><div class="x7">{1}</div><button>Cite</button></div>'
    )
    posts = post.format("Ann", PARAGRAPHS) + post.format("Bo", "Me too") + post.format("Cy", "Kiitos")
    markdown = read_article(f"<main><h1>Tides</h1>{posts}</main>", URL).markdown
    assert "Me too" in markdown and "[Cy]" in markdown and markdown.endswith("Kiitos")


def test_the_main_text_is_what_the_markdown_holds():
    assert read_content(page("<h2>Berths <button>Copy</button></h2><nav>Up</nav>")).main_text.startswith(
        f"{TEXT}\nBerths"
    )
    assert "Harbour" not in read_content(page("")).main_text


PARAGRAPHS = "".join(f"<p>{day}: {OTHER}</p>" for day in range(20))
FILES = "".join(f'<li><a href="/{year}.pdf">Report of {year}</a>' for year in range(2020, 2024))


@pytest.mark.parametrize(
    "html",
    [
        f"<main><h1>Tides</h1>{PARAGRAPHS}<h2>Files</h2><ul>{FILES}<li><a href=/k>Kept</a></ul></main>",
        f"<main><p>Kept: {TEXT}</p><h1>Tides</h1>{PARAGRAPHS}</main>",
        f"<main><h1>Tides</h1>{PARAGRAPHS}<div>Kept, 555 0100<form><input type=email></form></div></main>",
        f"<main><h1>Stew</h1>{PARAGRAPHS}<ul><li><input type=checkbox><label>2 Kept leeks</label></ul></main>",
        f'<main><p>{TEXT}<div class="item-header"><a href=/a>ann</a>/<a href=/a/k>Kept</a></div></main>',
        f"<h1>Boats</h1><div><header><h2>Kept</h2></header><p>{TEXT}</div>",
        f"<main><h1>Tides</h1><p>{TEXT}</main><div>{PARAGRAPHS}<p>Kept</div>",
        f"<nav>{MENU}</nav><div><h1>Tides</h1><p>Kept since 1950</p></div><main><p>{TEXT}</main>",
        f"<nav>{MENU}</nav><div role=dialog><h1>Kept</h1><p>{TEXT}</p><button>Close</button></div>",
        f"<h1>Crew</h1><p>{TEXT}</p>" + f'<div class="modal" role="dialog"><h2>Kept</h2><p>{OTHER}</div>' * 3,
        f"<main><h1>Cookies</h1><p>{TEXT}<div id=ot-sdk-cookie-policy><table><tr><td>Kept<td>1</table></main>",
        f"<p>{TEXT}<div><div class=slide>One</div><div class=slide aria-hidden=true>Kept</div></div>",
        f"<p>{TEXT}<p>{OTHER}<div hidden>Kept in the shed.</div>",
        f"<p>{TEXT}<div class=tab-set><input type=radio><label>Kept</label><div>Deep</div>"
        "<input type=radio><label>South</label><div>Dry</div></div>",
        f'<p>{TEXT}</p><img src="data:image/gif;base64,R0"><noscript><img src=/b.jpg alt=Kept></noscript>',
    ],
    ids=[
        "closing list", "standfirst", "address by a form", "list to tick off", "item's name", "card's header",
        "article outside main", "opening outside main", "page in a dialog", "series of dialogs", "cookie policy",
        "slide", "hidden sentence", "radio tabs", "image in noscript",
    ],
)  # fmt: skip
def test_content_that_looks_like_the_surroundings_is_kept(html):
    assert "Kept" in read_article(html, URL).markdown


def test_the_same_description_under_two_terms_is_no_copy():
    description = f"<dd><p>{TEXT}<p>{OTHER}</dd>"
    assert written(f"<dl><dt>moor{description}<dt>berth{description}</dl>").count(OTHER) == 2


def test_a_clause_that_repeats_another_keeps_its_number():
    assert "\n3. End" in written(f"<ol><li>{TEXT} {OTHER}<li>{TEXT} {OTHER}<li>End</ol>")


def test_the_only_panel_takes_the_label_of_the_selected_tab():
    tabs = "<div role=tablist><a role=tab>North</a><a role=tab aria-selected=true>South</a></div>"
    assert written(f"{tabs}<div role=tabpanel>Dry</div>") == "North\n\n**South**\n\nDry"


def stacked(name, *rows):
    stack = "".join(f'<span style="top:-{lift}em">{text}</span>' for lift, text in rows)
    return f'<span class="{name}"><span class="vlist">{stack}</span></span>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("$19<sup>99</sup> or 5<sup>.50</sup>", "$19.99 or 5.50"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ("log<sub>2</sub>n", "log_2 n"),
        ('In 1990<sup><a href="#note">3</a></sup>', "In 1990^3"),
        (f'<span class="katex"><i>x</i>{stacked("msupsub", (2.4, "i"), (3.1, "2"))}</span>', "x_i^2"),
        (f'<span class="katex">{stacked("mfrac", (2.3, "b+1"), (3.2, ""), (3.7, "a"))}</span>', "(a/(b+1))"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mn>3</mn></math>", "1/2 3"),
    ],
)
def test_raised_and_lowered_figures_keep_their_meaning(content, expected):
    assert read_content(f"<p>{content}").text == expected


@pytest.mark.parametrize(
    ("icon", "expected"),
    [
        ('<i class="fa fa-check"></i>', "✓"),
        ('<svg class="bi bi-x"></svg>', "✗"),
        ('<span aria-hidden="true">✓</span>', "✓"),
        ("<svg><title>Included</title></svg>", "Included"),
        ('<i title="<b>Yes"></i>', "\\<b>Yes"),
    ],
)
def test_an_icon_alone_in_a_cell_is_given_in_words(icon, expected):
    assert written(f"<table><tr><th>Plan<th>Berth<tr><td>Gold<td>{icon}</table>").endswith(
        f"| Gold | {expected} |"
    )
