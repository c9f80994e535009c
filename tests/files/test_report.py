from selectolax.lexbor import LexborHTMLParser

from jsgate.files.report import Code, Section, ShareBar, render_report


def test_crawled_text_stays_text_in_a_report():
    hostile = '"><script>alert(1)</script>'
    tree = LexborHTMLParser(render_report(hostile, [Section(hostile, hostile, ([hostile], [[hostile]]))]))
    assert not tree.css("script")
    assert [node.text() for node in tree.css("title, h1, h2, p, th, td")] == [hostile] * 6


def test_facts_options_and_bars_are_text_too():
    hostile = '"><script>alert(1)</script>'
    table = ([hostile, hostile], [[Code(hostile), ShareBar(0.25, hostile)]])
    tree = LexborHTMLParser(render_report("", [Section("", table=table)], {hostile: hostile}))
    assert not tree.css("script")
    assert [node.text() for node in tree.css("dt, dd, td")] == [hostile] * 4
    assert tree.css_first(".bar span").attributes["style"] == "width: 25.0%"


def test_numbers_align_right_and_only_a_wide_table_becomes_blocks_on_a_phone():
    narrow = (["site", "pages", "found", "action"], [["例え.jp", "1,200", "50% (1 of 2)", "render"]])
    wide = ([*narrow[0], "why"], [[*narrow[1][0], "3 containers are empty, and a script is loaded"]])
    tree = LexborHTMLParser(render_report("", [Section("", table=narrow), Section("", table=wide)]))
    assert [table.attributes.get("class") for table in tree.css("table")] == [None, "blocks"]
    assert [cell.text() for cell in tree.css("td.number")] == ["1,200", "50% (1 of 2)"] * 2
