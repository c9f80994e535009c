import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsgate import InputError
from jsgate.features.html.selectors import SelectablePage

PAGE = SelectablePage("""<!doctype html><title>Tides</title><meta name=author content=Harbour>
<script id=state type=application/json>{"tide": 4}</script>
<div id=root> &nbsp;&#x200b;<script>boot()</script><style>p{}</style><noscript>Enable it</noscript>
  <img src=spinner.gif><!-- soon --><template>later</template></div>
<table><tr><td><td>High water</table>
<p id=price data-sku=7 data-stock>{{ price }}</p>
<p id=wait> Wird geladen… </p><p id=bay>Loading bay</p>
<p id=split>Low<!-- -->water<br>ebb</p>
<a id=logo href=/><svg viewBox="0 0 1 1"><linearGradient/><text>Mark</text></svg></a><img id=lazy>
<o:p @click=go>Pasted</o:p><b id=odd title="a&#1;b">form&#12;feed</b>""")


@pytest.mark.parametrize(
    "selector",
    [
        "body > table > tbody > tr > td:nth-child(2)",
        "td",
        "#nothing, #split",
        "tr:has(> td)",
        "#bay",
        "#state",
        "meta[name=author]",
        "#root img",
        "#logo",
        "#split::text",
        "#price::attr(data-sku)",
        "/html/body/table/tbody/tr/td[2]",
        "/HTML/BODY/TABLE",
        "  //table//td",
        ".//td",
        "(//td)[2]",
        "//td[contains(., 'High') and (position() = last())]",
        "//*[@id='price']/@data-sku",
        "//*[@id='split']/text()[2][. = 'water']",
        "//*[@id='split']/text()[3][. = 'ebb']",
        "normalize-space(//table)",
        "//svg[@viewBox][linearGradient]/text",
        "//*[name() = 'o:p']",
        "//b[@title]",
    ],
)
def test_a_match_with_content_is_found(selector):
    PAGE.check(selector)
    assert PAGE.has_content(selector)


@pytest.mark.parametrize(
    "selector",
    [
        "#root",
        "//*[@id='root']",
        "//*[@id='root']/text()",
        "//comment()",
        "td:first-child",
        "table > tr",
        "#price",
        "#price::attr(data-stock)",
        "#lazy",
        "#wait",
        "template",
        "//td[. = 'HIGH WATER']",
        "string(//h1)",
        "//h1",
    ],
)
def test_no_match_or_an_empty_one_is_not_content(selector):
    PAGE.check(selector)
    assert not PAGE.has_content(selector)


@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        ("", "not valid CSS"),
        ("td >", "not valid CSS"),
        ("td:shiny", "not valid CSS"),
        ("html/body", "XPath starts with /"),
        ("\ud800", "not valid CSS"),
        ("//td[", "not valid XPath"),
        ("//td)", "not valid XPath"),
        ("//td\0", "not valid XPath"),
        ("//h9[@a and shiny()]", "Unregistered function"),
        ("//h9[contains(@class)]", "number of arguments"),
        ("//h9[$name]", "variables"),
        ("//h9[o:p]", "namespaces"),
        ("id('root')/p", r"\[@id="),
        ("count(//td) > 1", "predicate"),
    ],
)
def test_a_bad_selector_is_refused_even_by_an_empty_page(selector, cause):
    with pytest.raises(InputError, match=cause):
        SelectablePage("").check(selector)


PIECES = [
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    "<table>",
    "<td>",
    "<svg>",
    "<!--a--b-->",
    "<?x ?>",
    "<a{ {b='\x02'>",
    "\x01",
    "x",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join))
def test_xpath_and_css_see_the_same_elements(html):
    page = SelectablePage(html)
    by_css = [node.mem_id for node in page.select("*")][1:]
    assert [node.mem_id for node in page.select("//*")] == by_css
