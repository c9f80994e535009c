"""Broken pages are repaired as Chromium repairs them, by the measure of benchmarks/xpath_parity.py."""

import runpy
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

PARITY = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "xpath_parity.py"))

BROKEN = {
    "implied tbody": "<table><tr><td>a<td>b<tr><td>c</table>",
    "stray content in a table": "<table>x<div>y</div><tr><td>a</td><b>z</b></tr></table>",
    "misnested formatting": "<p><b>a<i>b</b>c</i>d<b><p>e</b>f",
    "nested links": "<a href=1>a<div><a href=2>b</a></div>c",
    "unclosed items": "<ul><li>a<li>b<ul><li>c</ul><dl><dt>d<dd>e<dt>f",
    "block in a paragraph": "<p>a<div>b</div></p><p>c",
    "doubled body": "<body class=a><p>a</p></body><body id=b><div>b</div></body></html><p>c",
    "image in the head's noscript": "<head><noscript><img src=p.gif></noscript><title>t</title></head><p>a",
    "unclosed tag in noscript": "<body><noscript><div>on<iframe src=x></noscript><div>a</div>",
    "self-closed div": "<div/><span/>a<div>b",
    "nested forms": "<form><div><form><input name=a></form></div><input name=b></form>",
    "select": "<select><option>a<div>b</div><optgroup><option>c</select><p>d",
    "svg and mathml": "<svg viewbox='0 0 1 1'><foreignobject><p>a</p></foreignobject><g><p>b<math><mi>c",
    "templates": "<div><template><p>a</p></template><p>b</p></div>",
    "shadow root": "<div><template shadowrootmode=open><p>a</p></template><o:p>b</o:p><o:p>c</o:p></div>",
    "odd names": "<o:p @click=a :b>a</o:p><x-y {c}=1>b</x-y><?php echo ?><p>c",
    "frameset": "<frameset><frame src=a><noframes><p>a</noframes></frameset>",
    "script that would write": "<div>a</div><script>document.write('<div>b</div>')</script><div>c</div>",
}


@pytest.fixture(scope="module")
def browser_page():
    with sync_playwright() as playwright, PARITY["launch_offline"](playwright) as browser:
        yield browser.new_page(offline=True)


@pytest.mark.parametrize("doctype", ["<!doctype html>", ""], ids=["standard", "quirks"])
@pytest.mark.parametrize("name", BROKEN)
def test_a_path_made_in_chromium_selects_the_same_element(browser_page, doctype, name):
    results = PARITY["compare"](browser_page, doctype + BROKEN[name], elements=100)
    assert len(results) > 3
    assert [(path, how) for path, how in results if how] == []
