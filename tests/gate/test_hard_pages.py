"""The shipped model on pages that hand-written rules get wrong."""

import json
import runpy
from pathlib import Path

import pytest
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate import Gate
from jsgate.features.html.document import parse

CHANGES = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/harmless_changes.py"))["CHANGES"]
BUNDLE = '<script src="/static/js/main.3f9a1c2e.js"></script>'
TRACKERS = (
    '<script async src="https://www.googletagmanager.com/gtag/js?id=G-1"></script>'
    '<script src="https://cdn.cookielaw.org/otSDKStub.js"></script><script src="/js/jquery.min.js"></script>'
)
JS_NOTICE = "<noscript>You need to enable JavaScript to run this app.</noscript>"
JAPANESE = "港の事務所は朝六時に開きます。夜の漁から戻った船が岸壁に着くと、買い手が箱の蓋を開けて値を付けていきます。"
MENU = "".join(
    f'<li><a href="/department/{n}">Department number {n} of the store</a></li>' for n in range(60)
)
HEADER, FOOTER = f"<header><nav><ul>{MENU}</ul></nav></header>", f"<footer>{PROSE}</footer>"
OPENING = PROSE[: PROSE.index("</p>")] + "</p>"
STATE = json.dumps({"props": {"pageProps": {"body": PROSE}}})

STATIC = {
    "article": ARTICLE,
    "framework marker on a complete page": page(
        f'{JS_NOTICE}<div id="__next">{NAV}<main><h1>Harbour</h1>{PROSE}</main></div>'
        f'<script id="__NEXT_DATA__" type="application/json">{STATE}</script>',
        '<script src="/_next/static/chunks/pages/index-1a2b3c4d.js"></script>',
    ),
    "rendered React root": page(f'{JS_NOTICE}<div id="root">{NAV}<h1>Harbour</h1>{PROSE}</div>', BUNDLE),
    "prose in plain divs": page(PROSE.replace("<p>", "<div>").replace("</p>", "</div>"), BUNDLE),
    "short but complete": page(
        f"{NAV}<h1>Contact</h1><p>Call us on channel 12 between six and four.</p>", TRACKERS
    ),
    "short and without links": page(
        "<h1>Closed today</h1><p>The office opens again on Monday morning at six.</p>", TRACKERS
    ),
    "streamed segment": page(
        f'{NAV}<main><!--$?--><template id="B:0"></template><p>Loading…</p><!--/$--></main>'
        f'<div hidden id="S:0"><h1>Harbour</h1>{PROSE}</div><script>$RC("B:0","S:0")</script>',
        '<script src="/_next/static/chunks/main-app-1a2b3c4d.js"></script>',
    ),
    "declarative shadow DOM": page(
        f'<my-app><template shadowrootmode="open">{NAV}{PROSE}</template></my-app>', BUNDLE
    ),
    "full copy in noscript": page(
        f'<div id="app"></div><noscript>{NAV}<h1>Harbour</h1>{PROSE}</noscript>', BUNDLE
    ),
    "short copy in noscript": page(
        '<div id="app"></div><noscript><h1>Harbour</h1><p><a href="/u/1">Skipper</a> Which rope lasts longest on a '
        'wall that dries out at every tide?</p><p><a href="/u/2">Rigger</a> Three strands of nylon do well, with a '
        'length of hose where they rub.</p><a href="/2">Next</a></noscript>',
        BUNDLE,
    ),
    "two posts in noscript": page(
        '<div id="app"></div><noscript><h1>Harbour</h1><article>Which rope lasts longest on a drying wall?</article>'
        "<article>Three strands of nylon, with a length of hose where they rub.</article></noscript>",
        BUNDLE,
    ),
    "table with its rows": page(
        f"{NAV}<main><h1>Tides</h1>{OPENING}<table><thead><tr><th>Day</th><th>High</th></tr></thead>"
        "<tbody><tr><td>Monday</td><td>6:10</td></tr><tr><td>Tuesday</td><td>7:02</td></tr></tbody></table></main>",
        '<script src="/js/tides.js"></script>',
    ),
    "a picture and trackers": page(
        '<img src="dawn.jpg">', '<script src="https://www.googletagmanager.com/gtm.js"></script>'
    ),
    "sign-in form among a theme's empty boxes": page(
        f'{NAV}<main><h1>Sign in</h1><div id="subtitle"></div><form><label>Name</label><input><label>Password</label>'
        '<input type="password"><button>Sign in</button></form></main>',
        TRACKERS,
    ),
    "unspaced script": page(
        f'<div id="app">{NAV}' + "".join(f"<p>{JAPANESE}その{n}</p>" for n in "一二三四五") + "</div>", BUNDLE
    ),
    "unclosed tag in noscript": page(f"<noscript><iframe src=x></noscript>{NAV}{PROSE}", TRACKERS),
    "empty widgets": page(
        f'{NAV}<main>{PROSE}</main><div id="modal-root"></div><div id="ad-top"></div><div id="map"></div>',
        TRACKERS,
    ),
    "article about placeholders": page(
        f"{NAV}<main>{PROSE}<pre>Hello {{{{ name }}}} and {{{{ other }}}}</pre></main>", TRACKERS
    ),
    "long header and footer around an article": page(
        f"{HEADER}<main><h1>Piers</h1>{PROSE.replace('e', 'a')}</main>{FOOTER}", TRACKERS + BUNDLE
    ),
}
RENDER = {
    "nothing but a script": (page("", '<script src="/app.js"></script>'), "empty_shell"),
    "notice in the page's own text": (
        page("<h2>JavaScript is required</h2><p>Please enable JavaScript to use this site.</p>", BUNDLE),
        "empty_shell",
    ),
    "shell between a header and footer made of divs": (
        page(
            f'<div class="header">{MENU}</div><div id="content"></div><div class="footer">{PROSE}</div>',
            BUNDLE,
        ),
        "empty_shell",
    ),
    "article that stands only in JSON-LD": (
        page(
            f'{NAV}<h1>Harbour</h1><div id="story"></div><footer>All rights reserved</footer>'
            f'<script type="application/ld+json">{json.dumps({"articleBody": PROSE})}</script>',
            BUNDLE,
        ),
        "embedded_json",
    ),
    "splash screen in another language": (
        page('<div class="splash"><div class="spinner"></div><p>Hetkinen, yhteys on hidas</p></div>', BUNDLE),
        "empty_shell",
    ),
    "menus included from fragments": (
        page(
            f'<div data-include="/parts/top.html"></div><h1>Harbour</h1>{PROSE}'
            '<div data-include="/parts/bottom.html"></div>',
            '<script src="/js/site.js"></script>',
        ),
        "empty_containers",
    ),
    "shell": (SHELL, "empty_shell"),
    "shell with a notice": (page(f'{JS_NOTICE}<div id="root"></div>', BUNDLE), "empty_shell"),
    "custom element shell": (page("<app-root>Loading...</app-root>", BUNDLE), "empty_shell"),
    "shell between a long header and footer": (
        page(f'{HEADER}<main id="app"></main>{FOOTER}', TRACKERS + BUNDLE),
        "empty_shell",
    ),
    "unnamed main between them": (
        page(f"{HEADER}<main></main>{FOOTER}", TRACKERS + BUNDLE),
        "empty_shell",
    ),
    "list that a loader fills": (
        page(
            f'{NAV}<main>{PROSE}<h2>News</h2><div id="news-list"></div></main>',
            '<script src="js/news-loader.js"></script>',
        ),
        "empty_containers",
    ),
    "table that inline code fills": (
        page(
            f"{NAV}<h1>Tides</h1><table><thead><tr><th>Day</th><th>High</th></tr></thead>"
            '<tbody id="rows"></tbody></table>'
            "<script>fetch('tides.json').then(r => r.json()).then(days => {\n"
            "document.getElementById('rows').innerHTML = "
            "days.map(d => `<tr><td>${d.day}</td></tr>`).join('')})</script>"
        ),
        "empty_containers",
    ),
    "menus included by script": (
        page(
            f'<div id="header"></div>{PROSE}<div id="footer"></div>', '<script src="js/include.js"></script>'
        ),
        "empty_containers",
    ),
    "skeleton cards": (
        page(
            f"{NAV}<main><h1>Boats for sale</h1>" + '<div class="card skeleton"></div>' * 6 + "</main>",
            BUNDLE,
        ),
        "empty_shell",
    ),
    "unfilled template": (
        page(
            f'{NAV}<div id="app"><h1>{{{{ title }}}}</h1>'
            f'<p v-for="boat in boats">{{{{ boat.name }}}} {{{{ boat.price }}}}</p></div>',
            '<script src="https://cdn.example/vue.js"></script><script src="app.js"></script>',
        ),
        "unfilled_template",
    ),
    "products that a script brings under a huge menu": (
        page(
            f'<header><nav><ul>{MENU * 10}</ul></nav></header><main><h1>Ropes</h1><div id="product-list"></div></main>'
            + FOOTER,
            TRACKERS + '<script src="/js/shop.min.js"></script>',
        ),
        "empty_containers",
    ),
    "redirect to a computed address": (
        page("<p>We are taking you to the tide table.</p><script>location.href = '/tides/' + day</script>"),
        "script_redirect",
    ),
    "computed redirect under a heading": (
        page(
            "<h1>The tide table has moved</h1><p>One moment, please.</p>"
            "<script>location.replace(new URL('tides/' + day, location.origin))</script>"
        ),
        "script_redirect",
    ),
    "table with a head and no rows": (
        page(
            f"{NAV}<main><h1>Tides</h1>{OPENING}<table><thead><tr><th>Day</th><th>High</th></tr></thead></table></main>",
            '<script src="/js/tides.js"></script>',
        ),
        "script_content",
    ),
    "empty custom element among text": (
        page(
            f'{NAV}<main><h1>Berths</h1>{OPENING}<quay-berths pier="north"></quay-berths></main>',
            '<script type="module" src="/parts/quay-berths.js"></script>',
        ),
        "empty_containers",
    ),
    "prose that a script streams in": (
        page(
            f"{NAV}<main><h1>Harbour</h1>{OPENING}<h2>Visitors say</h2></main>"
            f"<script>kit.resolve(1, () => [{json.dumps(PROSE.replace(OPENING, ''))}])</script>"
        ),
        "script_content",
    ),
    "documentation whose menu a script draws": (
        page(
            f'<div id="main-nav"></div><div id="nav-tree"></div><h1>Winch class</h1>{OPENING}'
            '<a href="rope.html">Rope</a>',
            '<script src="navtree.js"></script><script src="menudata.js"></script>',
        ),
        "empty_containers",
    ),
    "text only in state": (
        page(
            f'<div id="__next"></div><script id="__NEXT_DATA__" type="application/json">{STATE}</script>',
            BUNDLE,
        ),
        "embedded_json",
    ),
}


@pytest.fixture(scope="module")
def gate():
    return Gate()


@pytest.mark.parametrize("name", STATIC)
def test_a_complete_page_is_static(gate, name):
    decision = gate.decide(STATIC[name], "https://harbour.example/page")
    assert (decision.action, decision.reason) == ("static", "content_present"), decision.probability


@pytest.mark.parametrize("name", RENDER)
def test_a_page_with_missing_content_is_rendered(gate, name):
    html, reason = RENDER[name]
    decision = gate.decide(html, "https://harbour.example/page")
    assert (decision.action, decision.reason) == ("render", reason), decision.probability


@pytest.mark.parametrize("name", CHANGES)
def test_a_harmless_change_loses_no_shell(gate, name):
    shells = (SHELL, RENDER["shell between a long header and footer"][0], RENDER["custom element shell"][0])
    assert [gate.decide(CHANGES[name](html), "https://harbour.example/").action for html in shells] == [
        "render"
    ] * 3


@pytest.mark.parametrize(
    ("before", "start_tag", "selector"),
    [
        ("", '<script id="__NEXT_DATA__" type="application/json">', "script#__NEXT_DATA__"),
        ("", '<script id="1.data" type="application/json">', 'script[id="1.data"]'),
        ("", '<script type="application/json">', 'script[type="application/json"]'),
        (
            '<script type="application/json">{}</script>',
            '<script type="application/json">',
            "body > script:nth-child(3)",
        ),
        (
            "<div><!-- state -->",
            "<script>window.__STATE__ = ",
            "body > div:nth-child(2) > script:nth-child(1)",
        ),
    ],
)
def test_the_detail_of_embedded_json_selects_the_script_that_holds_the_text(
    gate, before, start_tag, selector
):
    html = page(f'<div id="app"></div>{before}{start_tag}{STATE}</script>', BUNDLE)
    decision = gate.decide(html)
    assert (decision.reason, decision.detail) == ("embedded_json", selector)
    assert [STATE in script.text() for script in parse(html).css(selector)] == [True]
