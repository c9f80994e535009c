from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.articles import read_article
from support.pages import PROSE

from jsgate import LimitError

URL = "https://harbour.example/docs/tides"
MENU = '<a href="/">Home</a> <a href="/about">About us</a>'
TEXT = "The tide turns twice a day, and the harbour master posts the hours on the quay."


def markdown(body, **options):
    return read_article(f"<!DOCTYPE html><title>T</title><body>{body}", URL, **options).markdown


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            '<h2>Tides<a href="#tides">¶</a></h2><p>Read <a href="moon" title="M">on</a>',
            "## Tides\n\nRead [on](https://harbour.example/docs/moon)",
        ),
        ("<ol><li>One<ul><li>Inner</ul><li>Two</ol>", "1. One\n   - Inner\n2. Two"),
        (
            '<pre><code class="language-py">if a:\n\n\n    <span>b</span><span>cd</span>\n#\n-</code></pre>',
            "```py\nif a:\n\n\n    bcd\n#\n-\n```",
        ),
        (
            "<table><tr><th>Day<th>High<tr><td>Mon<td>6|7</table>",
            "| Day | High |\n| --- | --- |\n| Mon | 6\\|7 |",
        ),
        (
            "<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5</table>",
            "| A |  | B |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  | 4 | 5 |",
        ),
        (
            "<table><tr><td><h1>Laid out</h1><td><p>Beside<tr><td>Below<td></table>",
            "# Laid out\n\nBeside\n\nBelow",
        ),
        ('<table><tr><td class="gutter"><pre>1\n2</pre><td><pre>a\nb</pre></table>', "```\na\nb\n```"),
        (
            '<a href="/b"><h3>Boat</h3><p>For sale</p></a>',
            "### [Boat](https://harbour.example/b)\n\nFor sale",
        ),
        ('<h2 id="use"><a href="#/guide?id=use">Use</a></h2>', "## Use"),
        ('<a href="#/guide">Guide</a>', "[Guide](https://harbour.example/docs/tides#/guide)"),
        ('<a href="javascript:go()">Go</a> <img src="data:image/png;base64,AAAA" alt="chart">', "Go chart"),
        ("<span>Price</span><span>10</span> <span>H</span><span>i</span>", "Price 10 Hi"),
        ("<p>One<p>&nbsp;<div><br></div><h2><button hidden>x</button></h2><p>Two", "One\n\nTwo"),
        ("<p>&lt;script&gt;go()&lt;/script&gt; [a](b)", "\\<script>go()\\</script> \\[a\\](b)"),
        ('<math alttext="x^2"><mi>x</mi><mn>2</mn></math>', "`x^2`"),
        ("10<sup>3</sup> m on the 1<sup>st</sup>", "10^3 m on the 1st"),
        (
            '<table><tr><td>1<td class="lines-code"><code>if a:\n</code><tr><td>2<td class="lines-code">  b</table>',
            "```\nif a:\n  b\n```",
        ),
        (
            '<pre><code><table><tr><td class="hljs-ln-code">a<tr><td class="hljs-ln-code"> b</table></code></pre>',
            "```\na\n b\n```",
        ),
        (
            '<div class="fragment"><div class="line">a;</div><div class="line"> b;</div></div>',
            "```\na;\n b;\n```",
        ),
        (
            "<div role=grid><div role=row><b role=columnheader>Day</b><b role=columnheader>High</b></div>"
            "<div><div role=row><div role=gridcell>Mon</div> <div role=gridcell>6</div></div></div></div>",
            "| Day | High |\n| --- | --- |\n| Mon | 6 |",
        ),
        ("<div role=table><div role=row><div>Mon</div><div role=cell>6</div></div></div>", "Mon\n\n6"),
        (
            "<table><tr><th>Plan<th>Berth<tr><td>Gold<td><svg aria-label=Yes><path/></svg></table>",
            "| Plan | Berth |\n| --- | --- |\n| Gold | Yes |",
        ),
        ("<ul><li><input type=checkbox disabled checked> Moor</ul>", "- ☑ Moor"),
    ],
)
def test_structure_becomes_markdown(body, expected):
    assert markdown(body) == expected


@pytest.mark.parametrize(
    "surroundings",
    [
        "<noscript>This website requires JavaScript.</noscript>",
        f"<dialog>{PROSE}</dialog>",
        '<div class="ui modal"><h2>Delete this?</h2></div>',
        f"<div hidden><p>{TEXT}</p></div>",
        f'<ul class="hidden">{MENU}</ul>',
        '<span aria-hidden="true">chevron_right</span>',
        '<div style="color: red; DISPLAY : none">Saved</div>',
        f'<header><h1><a href="/">Harbour</a></h1>{MENU}</header>',
        f"<nav>{MENU * 100}</nav>",
        f'<div class="mainMenu">{MENU}</div>',
        '<div id="cookie-banner">We use cookies</div>',
        "<footer>All rights reserved</footer>",
        "<button>Copy</button><select><option>English</select><svg><text>Logo</text></svg>",
        "<template><p>Row</p></template><script>let a</script>",
    ],
)
def test_what_surrounds_the_content_is_left_out(surroundings):
    assert markdown(f"{surroundings}<div><p>{TEXT}</div>") == TEXT


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Kept</h1><p>Before<main>{}</main>",
        "<main><article><header><h2>Kept</h2></header>{}</article></main>",
        "<main>{}<aside>Kept as a note</aside></main>",
        '{}<div role="tabpanel" hidden>Kept</div>',
        '{}<div hidden id="S:1">Kept</div>',
        '{}<div class="hidden md:block">Kept</div>',
        '{}<ul class="menu"><li>Kept herring, 9 euros<li>Soup, 5 euros</ul>',
        "{}<h3><button>Kept?</button></h3>",
        '<div style="display:none">Kept {}</div>',
        "<header>Kept {}",
        '<main><nav><a href="a">Kept</a> <a href="b">index</a></nav></main>',
        '<main><h1>Index</h1><nav><a href="a">Kept: all the tide tables</a> <a href="b">Charts</a></nav></main>',
        "<main></main><div>Kept {}</div>",
        "<p>Loading</p><noscript><h1>Kept</h1>{}</noscript>",
    ],
)
def test_content_is_kept_whatever_it_stands_in(body):
    assert "Kept" in markdown(body.format(f"<p>{TEXT}</p>"))


def test_a_shell_has_no_content_and_a_rendered_page_no_noscript_copy():
    assert markdown('<noscript>Activez JavaScript pour continuer.</noscript><div id="app"></div>') == ""
    assert markdown(f"<p>Drawn</p><noscript>{TEXT}</noscript>", rendered=True) == "Drawn"


def test_shadow_roots_are_read_in_place_with_their_slots_filled():
    inner = (
        '<x-b><template shadowrootmode="open"><h2><slot></slot></h2></template><slot name="t"></slot></x-b>'
    )
    root = f'<template shadowrootmode="open">{inner}<p>Shade</p><slot>Unused</slot></template>'
    assert (
        markdown(f'<x-a>{root}<p>Light</p><span slot="t">Title</span></x-a>') == "## Title\n\nShade\n\nLight"
    )


def test_a_query_is_written_in_the_page_encoding():
    page = '<meta charset="gbk"><a href="/s?q=港">港口</a>'
    assert read_article(page.encode("gbk"), URL).markdown == "[港口](https://harbour.example/s?q=%B8%DB)"


@pytest.mark.parametrize(
    "body",
    [
        "<table><tr>" + "<th>word" * 1000 + "<tr><td>word" * 1000,
        "<table>" + "<tr><th colspan=1000 rowspan=60000>word<td>word" * 1000,
        "<blockquote>" * 900 + "<p>word" * 11_000,
        "<x-a>" + '<template shadowrootmode="open"><slot></slot></template>word ' * 2000,
    ],
    ids=["ragged table", "huge spans", "deep and long", "many roots on a host"],
)
def test_an_odd_shape_loses_no_text_and_does_not_multiply(body):
    written = markdown(body)
    assert written.count("word") == body.count("word")
    assert len(written) < 2 * len(body)


TAGS = [
    "main", "nav", "header", "aside", "h1", "p", "pre", "code", "ul", "li", "table", "tr", "td colspan=2",
    "th rowspan=x", "a href=/a", "a href=#", "img src=//[", "math alttext=x", "svg", "noscript", "slot", "x-a",
    "template shadowrootmode=open", "div hidden", "div class=menu", "span", "button", "dialog", "base href=//[",
    "div role=grid", "div role=row", "p role=cell", "td class=lines-code", "div class=fragment", "div class=line",
    "sup", "svg aria-label=x",
]  # fmt: skip
PIECES = st.sampled_from([*(f"<{tag}>" for tag in TAGS), *(f"</{tag.split()[0]}>" for tag in TAGS)])


@given(st.lists(PIECES | PIECES | st.text(max_size=5), min_size=10, max_size=60))
def test_any_markup_is_read_or_refused(pieces):
    with suppress(LimitError):
        article = read_article("<title>T</title>" + "".join(pieces), URL)
        assert article.title == "T"
        assert article.markdown == article.markdown.strip("\n")
