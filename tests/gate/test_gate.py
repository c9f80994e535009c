import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate import Decision, Failure, Gate, InputError, JsgateError, Page

RUSSIAN = page(
    f'{NAV}\n<h1>Новости порта</h1>\n<p>Причал открыт с шести утра.</p>\n<div id="news">Загрузка…</div>\n'
    "<noscript><p>Включите JavaScript</p></noscript><script>\nfetch('news.json')\n.then(show)\n</script>"
)
PARTS = [
    NAV, PROSE, RUSSIAN, '<div id="root"></div>', '<script src="a.js"></script>', "<noscript>", "</noscript>",
    "<template shadowrootmode=open>", "<table>", "<svg>", "<frameset>", "<?php ?>", "<!-- filled by js -->", "\n",
    "<meta http-equiv=refresh content='0;url=//['>", "<a href>", "<base href='http://['>", "<script type>", "<b id>",
    "{{ a }}", "<main>", "<script>location='", "</script>", "<input type>", "<meta name content>", "<link href>",
]  # fmt: skip
soup = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


@given(
    st.binary(max_size=300)
    | soup
    | st.text(st.characters(exclude_categories=())).map("<p>{}<script>x</script>".format),
    st.none() | st.text(max_size=20) | st.just("http://[::1/"),
    st.none()
    | st.text(max_size=20)
    | st.sampled_from(["utf-16", "hex", "idna", "nope"]).map("text/html; charset={}".format),
    st.integers(0, 999),
)
def test_any_input_gives_a_decision_or_a_jsgate_error(html, url, content_type, status):
    try:
        decision = Gate().decide(html, url, content_type, status, explain=True)
    except JsgateError:
        return
    assert 0 <= decision.probability <= 1
    assert decision.explanation
    assert Decision.from_dict(decision.to_dict()) == decision


@given(
    soup,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "windows-1251", "gb18030"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_encoding_line_ends_and_tag_case_do_not_change_the_decision(body, encoding, line_end, shout):
    html = page(body)
    changed = html.replace("\n", line_end)
    if shout:
        changed = re.sub(r"</?[a-z]\w*", lambda tag: tag[0].upper(), changed)
    content_type = f"text/html; charset={encoding.removesuffix('-sig')}"
    assert Gate().decide(changed.encode(encoding), content_type=content_type) == Gate().decide(html)


def test_a_meta_charset_is_honoured():
    legacy = RUSSIAN.replace("<head>", '<head><meta charset="windows-1251">')
    assert Gate().decide(legacy.encode("windows-1251")) == Gate().decide(legacy)


def test_a_batch_keeps_its_order_and_a_bad_page_fails_alone():
    pages = [
        SHELL,
        Page(ARTICLE),
        {"html": SHELL, "url": "https://a.example/"},
        "<div>" * 5000,
        {"url": "x"},
        (ARTICLE, None),
    ]
    results = Gate().decide_many(iter(pages))
    assert [result.action for result in results] == ["render", "static", "render", None, None, "static"]
    assert [result.reason for result in results if isinstance(result, Failure)] == ["limit", "bad_input"]


@pytest.mark.parametrize("arguments", [(None,), (SHELL, 5), (SHELL, None, None, "200")])
def test_a_wrong_type_is_named(arguments):
    with pytest.raises(InputError, match="must be"):
        Gate().decide(*arguments)


def test_an_unexpected_error_fails_its_page_alone(caplog):
    class Unreadable(dict):
        def get(self, name):
            raise RuntimeError("the disk is gone")

    before, failure, after = Gate().decide_many([SHELL, Unreadable(), SHELL])
    assert (before.action, failure.reason, after.action) == ("render", "internal", "render")
    assert "the disk is gone" in failure.error
    assert "Traceback" in caplog.text
