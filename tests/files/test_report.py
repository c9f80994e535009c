from selectolax.lexbor import LexborHTMLParser

from jsgate.files.report import Section, render_report


def test_crawled_text_stays_text_in_a_report():
    hostile = '"><script>alert(1)</script>'
    tree = LexborHTMLParser(render_report(hostile, [Section(hostile, hostile, ([hostile], [[hostile]]))]))
    assert not tree.css("script")
    assert [node.text() for node in tree.css("title, h1, h2, p, th, td")] == [hostile] * 6
