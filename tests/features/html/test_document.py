import random

import pytest
from support.pages import PROSE

from jsgate import Gate, LimitError
from jsgate.features.extract import extract
from jsgate.features.html.document import page_encoding, parse_page
from jsgate.features.html.selectors import SelectablePage

XHTML = "application/xhtml+xml"


def xhtml(body, doctype=""):
    return (
        f'<?xml version="1.0" encoding="iso-8859-1"?>{doctype}<html xmlns="http://www.w3.org/1999/xhtml">'
        f'<head><title/><script src="/a/menu.js"/></head><body>{body}</body></html>'
    ).encode("latin-1")


@pytest.mark.parametrize("content_type", [XHTML, "Application/XHTML+XML; q=1", None])
def test_a_self_closed_script_does_not_swallow_xhtml(content_type):
    same_in_html = xhtml(PROSE).replace(b"<title/>", b"<title></title>").replace(b'.js"/>', b'.js"></script>')
    assert extract(xhtml(PROSE), None, content_type) == extract(same_in_html, None, "text/html")


def test_the_same_bytes_served_as_html_are_html():
    assert not parse_page(xhtml(PROSE), "text/html").body.text()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<div/><p>café<br/>&copy;&lt;</p>", "<div></div><p>café<br>©&lt;</p>"),
        ("<p><![CDATA[<b>&copy;]]></p>", "<p>&lt;b&gt;&amp;copy;</p>"),
        ("<script>a &lt; b &amp;&amp; <!-- d() -->c</script>", "<script>a < b && c</script>"),
        ("<script><![CDATA[w('</script>')]]></script><p>a</p>", "<script>w('<\\/script>')</script><p>a</p>"),
        ("<table><tr><td>a</td></tr></table>", "<table><tr><td>a</td></tr></table>"),
        ("<p>&quay;</p>", "<p>North quay</p>"),
        ("<textarea/><p>not well-formed", "<textarea></textarea><p>not well-formed</p>"),
    ],
)
def test_xhtml_gives_the_tree_of_its_xml(body, expected):
    page = xhtml(body, '<!DOCTYPE html [<!ENTITY quay "North quay">]>' if "&quay;" in body else "")
    assert parse_page(page, XHTML).body.inner_html == expected


def test_xhtml_may_give_its_namespace_a_prefix():
    page = '<h:html xmlns:h="http://www.w3.org/1999/xhtml"><h:body><h:p>Tides</h:p></h:body></h:html>'
    assert SelectablePage(page, XHTML).has_content("/html/body/p")


def test_entities_neither_read_files_nor_multiply(tmp_path):
    (tmp_path / "note").write_text("private")
    outside = f'<!DOCTYPE html [<!ENTITY e SYSTEM "{(tmp_path / "note").as_uri()}">]>'
    assert "private" not in parse_page(xhtml("&e;", outside), XHTML).html
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    assert len(parse_page(xhtml("&e9;", f'<!DOCTYPE html [<!ENTITY e0 "ha">{levels}]>'), XHTML).html) < 5000


@pytest.mark.parametrize("as_given", [str, str.encode])
def test_a_redirect_sends_its_query_in_the_encoding_of_the_page(as_given):
    page = '<meta charset="windows-1251"><meta http-equiv="refresh" content="0;/find?q=&#1103;">'
    assert page_encoding(as_given(page)) == "cp1251"
    assert Gate().decide(as_given(page), "https://a.example/").redirect_to == "https://a.example/find?q=%FF"


@pytest.mark.parametrize("repeated", ["<p/>", "<p></p>", "&nbsp;"])
def test_xhtml_that_needs_too_much_rewriting_is_refused(repeated):
    with pytest.raises(LimitError, match="150,000"):
        parse_page(xhtml(repeated * 150_001), XHTML)


def test_stray_bytes_in_utf_8_are_read_as_decoding_would_replace_them():
    draw = random.Random(1)
    parts = [b"<p>", b'<div id="', b'">', b"<script>", b"</script>", b"<!--", b"-->", b"&eacute;", b"tide "]
    parts += ["é€".encode(), b"\xff", b"\xc3", b"\xe2\x82", b"a\x80", b"\xed\xa0\x80"]
    for _ in range(300):
        page = b"".join(draw.choices(parts, k=20))
        text = page.decode(errors="replace")
        assert parse_page(page, "text/html; charset=utf-8").html == parse_page(text).html
        assert extract(page, None, "text/html; charset=utf-8") == extract(text)


def test_xhtml_with_a_stray_byte_is_still_read_as_xml():
    tree = parse_page(xhtml("<p><![CDATA[café]]></p>"), f"{XHTML}; charset=utf-8")
    assert tree.body.text() == "caf\ufffd"
