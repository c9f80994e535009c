"""Generated pages, well-formed and not: each is decided or refused, and none crashes."""

from hypothesis import given, settings
from hypothesis import strategies as st

from jsgate import Gate, LimitError, Page, rules
from jsgate.features.content.text import read_content
from jsgate.features.copy import Copy
from jsgate.features.extract import features_of
from jsgate.features.html.document import parse
from jsgate.features.html.limits.tidy_markup import tidy_elements, tidy_rows
from jsgate.features.html.selectors import SelectablePage
from jsgate.features.signals.selection import Selection

GATE = Gate()
URL = "https://harbour.example/a"
TAGS = [
    "div", "p", "span", "a", "b", "li", "ul", "h1", "main", "nav", "header", "footer", "article", "form",
    "button", "input", "select", "option", "textarea", "table", "tr", "td", "tbody", "template", "noscript",
    "script", "style", "svg", "math", "iframe", "img", "x-y", "slot", "meta", "base", "link", "title",
    "body", "head", "frameset", "pre",
]  # fmt: skip
ATTRIBUTES = [
    "", "", "", "id", "class", "href", "src", "type", "content", "hidden", "action", "value", "role",
    "name", 'id="root"', 'id="items"', 'id="B:0"', 'class="loading list"', 'class="cookie-banner"',
    'class="g-recaptcha"', 'shadowrootmode="open"', 'shadowrootmode="closed"', 'type="application/ld+json"',
    'type="hidden" value="/"', 'href="/b?é"', 'href="http://[bad"', 'href="//:"', 'src="//"',
    'src="/main.4f9c2a1b.js"', 'action="/consent"', 'http-equiv="refresh"',
    'http-equiv="refresh" content="0;url=http://["', 'charset="utf-16"', 'v-for="a in b"',
    'onload="location=\'/c\'"',
]  # fmt: skip
TEXTS = [
    "", " ", "Loading…", "Accept", "We use cookies to count our readers.", "High water at six. " * 30, "{{ a }}",
    "港口の潮", "&#" + "9" * 5000, "&#xD800;", "\0", "\ud800", "<", "<!--$?-->", "<!--", "<![CDATA[", '{"a": ["',
    "location.href = '\\\\'", "document.cookie = 'a=' + f(); location = '//['", "self.__next_f.push([1,'",
]  # fmt: skip

DOCTYPES = [
    "", "<!doctype html>", "<!DOCTYPE>", '<!DOCTYPE html SYSTEM "about:legacy-compat">', '<!DOCTYPE html PUBLIC "">',
    '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">', '<?xml version="1.0"?><!DOCTYPE svg SYSTEM "a">',
    '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "strict.dtd">', '<!DOCTYPE html [<!ENTITY a "b">]>',
]  # fmt: skip


def elements(tags, attributes, texts, endings):
    def element(children):
        parts = st.tuples(
            *map(st.sampled_from, (tags, attributes)),
            st.lists(children, max_size=4),
            st.sampled_from(endings),
        )
        return parts.map(lambda part: f"<{part[0]} {part[1]}>{''.join(part[2])}{part[3].format(part[0])}")

    return st.lists(st.recursive(st.sampled_from(texts), element, max_leaves=12), max_size=5).map("".join)


PAGES = elements(TAGS, ATTRIBUTES, TEXTS, ["</{}>"] * 5 + ["", "</p>"])


@settings(max_examples=300, derandomize=True)
@given(
    st.sampled_from(DOCTYPES),
    PAGES,
    st.sampled_from([URL, None, "", "http://[", "no address"]),
    st.sampled_from([None, "text/html; charset=shift_jis", "application/xhtml+xml"]),
    st.sampled_from([200, 302, 403]),
    st.sampled_from([None, {"Refresh": "0;//["}, {"Location": "\udcff"}]),
)
def test_any_page_is_decided_and_read(doctype, body, url, content_type, status, headers):
    html = f"{doctype}<html>{body}</html>"
    try:
        decision = GATE.decide(html, url, content_type, status, headers=headers)
    except LimitError:
        return
    assert 0 <= decision.probability <= 1
    assert (decision.action == "redirect") == bool(decision.redirect_to)
    assert read_content(html, url, content_type).words >= 0
    assert SelectablePage(html, content_type).has_content("//x-absent") is False


@settings(max_examples=100, derandomize=True)
@given(st.sampled_from(DOCTYPES), PAGES)
def test_signals_and_rules_leave_the_shared_tree_as_it_was(doctype, body):
    copy = Copy(f"{doctype}<title>Cookies</title>{body}", URL)
    before = copy.tree.html
    features_of(copy.survey)
    Selection(["words"], 1).values(copy.survey)
    rules.rule(Page(copy.html, URL), copy.survey, likely=True)
    rules.render_ruling(copy.survey)
    assert copy.tree.html == before


TIDY_TAGS = [
    "div", "p", "li", "dd", "option", "a", "b", "font", "span", "button", "svg", "path", "tr", "td",
]  # fmt: skip


@settings(max_examples=300, derandomize=True)
@given(
    elements(
        TIDY_TAGS,
        ["", "a=b", "a='</b>'"],
        ["a", "<br>", "<hr>", "<!-- a -->", "<!-- > "],
        ["</{}>"] * 9 + [""],
    )
)
def test_what_the_limits_take_for_tidy_leaves_nothing_open(markup):
    if run := tidy_elements().match(markup.encode()):
        after = markup[run.end() :].partition(" ")[0]
        # An item with no end tag is ended by the next one.
        closer = f"{after}></{after[1:]}>" if after in ("<li", "<p", "<dd", "<option") else ""
        assert parse(f"{markup[: run.end()]}{closer}<x-end>").css_first("body > x-end")
    if tidy_rows().fullmatch(row := f"<tr><td>{markup}</td></tr>".encode()):
        assert parse(b"<table>" + row * 2 + b"</table><x-end>").css_first("body > x-end")
