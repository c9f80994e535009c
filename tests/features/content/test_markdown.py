"""Nothing that a page says acts as markup in the Markdown."""

import html
import random
import re

import pytest
from markdown_it import MarkdownIt
from support.articles import read_article

URL = "https://harbour.example/docs/tides"
READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
READER.validateLink = lambda url: True
TEXTS = [
    "<img src=x onerror=go()>", "<script>", "</table>", "<!--", "<http://evil.example>", "<", "img x>", "`", "``",
    "```", "~~~", "\\", "|", "\n", "\r", "\n\n", "    ", " ", "[a](javascript:go())", "![a](//evil.example)", "!",
    "[", "]", "]:", "(", ")", "[a]: //evil.example", "# h", "#", "- ", "1. ", "> ", "===", "---", "*", "_", "__a__",
    "&lt;", "&", "\"", "word", "http://a.example/", "javascript&colon;go()", "java\tscript:go()", "\u2028", "\x0b",
]  # fmt: skip
TAGS = [
    "p", "div", "h2", "b", "i", "s", "span", "sup", "sub", "code", "pre", "ul", "ol start=7", "li", "blockquote",
    "table", "tr", "td", "th colspan=2", "caption", "br", "svg", "button", "div role=tab", "div role=tabpanel",
    'a href="/{}"', 'a href="{}"', 'a href="mailto:{}"', 'img src="/?{}" alt="{}"', 'math alttext="{}"',
    'pre class="language-{}"', 'iframe src="/{}" title="{}"></iframe', 'i aria-label="{}"></i',
]  # fmt: skip


def escaped(chance):
    text = "".join(chance.choices(TEXTS, k=chance.randint(1, 3)))
    return html.escape(text).replace("\r", "&#13;")


def markup(chance, depth=0):
    if depth > 4 or chance.random() < 0.3:
        return escaped(chance)
    if chance.random() < 0.1:
        rows = (
            ["<tr>", *(f"<td>{markup(chance, depth + 2)}" for _ in range(chance.randint(1, 3)))] for _ in "ab"
        )
        return f"<table>{''.join(part for row in rows for part in row)}</table>"
    tag = chance.choice(TAGS).format(escaped(chance), escaped(chance))
    return (
        f"<{tag}>{''.join(markup(chance, depth + 1) for _ in range(chance.randint(0, 4)))}</{tag.split()[0]}>"
    )


def tokens(markdown):
    return [token for block in READER.parse(markdown) for token in (block, *(block.children or ()))]


@pytest.mark.slow
def test_no_markup_and_no_address_comes_from_the_text_of_any_page(count=1500):
    for seed in range(count):
        chance = random.Random(seed)
        markdown = read_article("".join(markup(chance) for _ in range(3)), URL).markdown
        assert "\0" not in markdown
        for token in tokens(markdown):
            assert not token.type.startswith("html"), (seed, markdown)
            if address := token.attrs.get("href") or token.attrs.get("src"):
                assert re.match(r"https?://(?!evil)|mailto:", address), (seed, markdown)


def test_any_text_reads_back_as_it_was():
    chance = random.Random(0)
    for _ in range(1500):
        text = " ".join("".join(chance.choices(TEXTS, k=4)).split())
        found = tokens(read_article(f"<p>{html.escape(text)}", URL).markdown)
        assert {token.type for token in found} <= {"paragraph_open", "inline", "text", "paragraph_close"}
        read = "".join(token.content for token in found if token.type == "text")
        assert read.replace(" ", "") == text.replace(" ", "")


def test_a_bare_address_cannot_swallow_an_escape():
    page = "<p>http:/<a href=/a></a>/a.example/&lt;img&gt; www.a.example<code>&lt;b&gt;</code>"
    assert read_article(page, URL).markdown == "http://a.example/ \\<img> www.a.example `<b>`"


def test_uneven_rows_make_a_table():
    page = '<table><tr><th>Day<tr><td>Mon<td onclick="go()">6<td>18<tr><td>Tue</table>'
    assert (
        read_article(page).markdown == "| Day |  |  |\n| --- | --- | --- |\n| Mon | 6 | 18 |\n| Tue |  |  |"
    )
