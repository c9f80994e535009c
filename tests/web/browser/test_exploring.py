"""Scrolling, virtual lists, pressing and frames."""

import json
import random
from string import Template

import pytest
from support.browser import render_all
from support.growing_pages import items_in, serve
from support.loopback import LoopbackSite
from support.pages import PROSE

# Each page has this many items.
SCROLLED = {
    "batches behind a sentinel": (30, """<main id=list></main><div id=end></div><script>let n = 0;
        onSight(end, async () => n < 30 && list.insertAdjacentHTML(
            'beforeend', (await ask(n, n += 5)).map(paragraph).join('')))</script>"""),
    "batches so short that the sentinel stays in view": (8, """<div style="height: 2000px">Tides</div>
        <ul id=list></ul><i id=end></i><div style="height: 50px"></div><script>let n = 0;
        onSight(end, () => n < 8 && (list.innerHTML += rows(n, n += 2, (text) => `<li>${text}`)))</script>"""),
    "a delayed scroll handler that rewrites the address": (20, """<div id=list></div><script>let n = 0, timer;
        const more = () => { list.innerHTML += rows(n, n += 5, paragraph); history.replaceState(0, '', '?n=' + n) };
        list.innerHTML = rows(0, n = 5, paragraph);
        onscroll = () => { clearTimeout(timer); timer = setTimeout(() => {
            if (n < 20 && scrollY + innerHeight > document.body.offsetHeight - 20) more() }, 120) }</script>"""),
    "a pane in a page that does not scroll": (20, """<style>html, body {margin: 0; overflow: hidden}</style>
        <div id=pane style="position: fixed; inset: 0; overflow: auto"></div><script>let n = 0;
        const more = () => pane.insertAdjacentHTML('beforeend', rows(n, n += 5, paragraph)); more();
        pane.onscroll = () => n < 20 && pane.scrollTop + pane.clientHeight > pane.scrollHeight - 5 && more()
        </script>"""),
    "a pane far down, with a sentinel": (12, """<div style="height: 1500px">Tides</div>
        <div style="height: 300px; overflow-y: scroll"><div id=list></div><div id=end style="height: 1px"></div></div>
        <div style="height: 1500px">Boats</div><script>let n = 0;
        const more = () => n < 12 && (list.innerHTML += rows(n, n += 3, paragraph)); more(); onSight(end, more)
        </script>"""),
    "one lazy section in a very long page": (1, """<p style="height: 9500px">Tides</p><div id=lazy></div>
        <p style="height: 23000px">Boats</p><script>onSight(lazy, () => lazy.textContent = item(0))</script>"""),
    "a virtual list that is drawn anew": (150, """<div id=list style="position: relative; height: 9200px"></div>
        <script>(onscroll = () => { const first = Math.floor(scrollY / 60);
        list.innerHTML = rows(first, Math.min(150, first + 10), (text, i) =>
            `<div style="position: absolute; top: ${i * 60}px">${text}</div>`) })()</script>"""),
    "a virtual list in a pane that reuses its rows": (80, """<div id=pane style="height: 400px; overflow: auto">
        <div id=list style="position: relative; height: 3200px"></div></div><script>
        list.innerHTML = '<div style="position: absolute; height: 40px"><b> </b></div>'.repeat(12);
        (pane.onscroll = () => { const first = Math.min(68, Math.floor(pane.scrollTop / 40));
            for (const i of range(first, first + 12)) { const row = list.children[i % 12];
                row.style.transform = `translateY(${i * 40}px)`; row.firstChild.firstChild.data = item(i) } })()
        </script>"""),
    "a virtual table that is rebuilt and fetches its rows": (90, """<div id=pane style="height: 500px; overflow: auto">
        <div id=list style="height: 4500px"></div></div><script>
        (pane.onscroll = async () => { const first = Math.floor(pane.scrollTop / 50);
            const names = await ask(first, Math.min(90, first + 12));
            list.innerHTML = `<table style="border-spacing: 0; transform: translateY(${first * 50}px)">${
                names.map((text) => `<tr style="height: 50px"><td>${text}<td>in stock`).join('')}</table>` })()
        </script>"""),
    "a virtual grid in a shadow root": (72, """<div id=host></div><p style="height: 900px">Tides</p><script>
        const root = host.attachShadow({mode: 'closed'}); host.style = 'position: relative; height: 3600px';
        (onscroll = () => { const first = 3 * Math.floor(scrollY / 150);
            root.innerHTML = rows(first, Math.min(72, first + 18), (text, i) => `<article style="position: absolute;
                height: 150px; top: ${Math.floor(i / 3) * 150}px; left: ${i % 3 * 200}px"><h2>${text}</h2><p>New</p>
                </article>`) })()</script>"""),
    "a feed that drops its first items": (40, """<main id=list><h1>Log</h1></main><div id=end></div><script>let n = 0;
        onSight(end, async () => { if (n >= 40) return;
            list.insertAdjacentHTML('beforeend', (await ask(n, n += 5)).map(paragraph).join(''));
            while (list.children.length > 9) list.children[1].remove() })</script>"""),
    "sections that empty themselves out of view": (12, """<script>for (const i of range(0, 6)) {
        const section = document.body.appendChild(document.createElement('section')); section.style.height = '600px';
        new IntersectionObserver((all) => section.innerHTML =
            all.at(-1).isIntersecting ? rows(2 * i, 2 * i + 2, paragraph) : '').observe(section) }</script>"""),
}  # fmt: skip

PRESSED = {
    "load more": (12, """<ul id=list></ul><button id=b>Load more</button><script>let n = 0;
        (b.onclick = async () => { b.disabled = true;
            list.innerHTML += (await ask(n, n += 4)).map((text) => `<li>${text}`).join('');
            b.disabled = false; b.hidden = n >= 12 })()</script>"""),
    "a button that is drawn anew, in German": (15, """<div id=app></div><script>const draw = (n) => app.innerHTML =
        rows(0, n, paragraph) + (n < 15 ? `<a href="#" onclick="setTimeout(draw, 200, ${n + 3}); return false">
        Weitere Artikel laden ›</a>` : ''); draw(3)</script>"""),
    "show all, once in each section": (8, """<script>for (const i of [0, 4]) document.write(`<section><p>${item(i)}</p>
        <span role=button onclick="this.outerHTML = rows(${i + 1}, ${i + 4}, paragraph)">Show all 4 reviews</span>
        </section>`)</script>"""),
    "tabs that share a panel": (3, """<div role=tablist><button role=tab>Wind</button><button role=tab
        aria-selected=true>Tide</button><button role=tab>Rain</button></div><div role=tabpanel id=panel></div><script>
        const tabs = [...document.querySelectorAll('[role=tab]')]; panel.innerHTML = paragraph(item(1));
        tabs.forEach((tab, i) => tab.onclick = async () => { tabs.forEach((each) => each.ariaSelected = each === tab);
            panel.innerHTML = ''; panel.innerHTML = paragraph(await ask(i, i + 1)) })</script>"""),
    "unmarked tabs that are drawn anew": (6, """<div id=app></div><script>const draw = (n) => app.innerHTML =
        `<ul class=tabs>${range(0, 3).map((i) =>
            `<li><a href="#t${i}" onclick="draw(${i})">Day ${i}</a>`).join('')}</ul>
        <section>${rows(2 * n, 2 * n + 2, paragraph)}</section>`; draw(0)</script>"""),
    "tabs that fill panels of their own, one of them with more to load": (4, """<div role=tablist>
        <b role=tab aria-controls=p0 onmousedown="pick(0)">Wind</b>
        <b role=tab aria-controls=p1 onmousedown="pick(1)">Tide</b>
        <b role=tab aria-controls=p2 onmousedown="pick(2)">Rain</b></div>
        <div role=tabpanel id=p0></div><div role=tabpanel id=p1></div><div role=tabpanel id=p2></div><script>
        const texts = [item(0), item(1) +
            '<button onclick="this.outerHTML = paragraph(item(2))">More</button>', item(3)];
        const pick = (n) => [p0, p1, p2].forEach((p, i) => { p.hidden = i != n; p.innerHTML = i == n ? texts[i] : '' });
        pick(0)</script>"""),
    "folds that are empty unless open, one at a time": (3, """<div id=app></div><script>
        app.innerHTML = range(0, 3).map((i) =>
            `<div><h3><button aria-expanded=false onclick="unfold(${i})">Why?</button></h3><div></div></div>`).join('');
        const unfold = (n) => [...app.children].forEach((fold, i) => {
            fold.querySelector('button').ariaExpanded = i == n; fold.lastChild.innerHTML = i == n ? item(i) : '' })
        </script>"""),
}  # fmt: skip


def render_each(pages, **settings):
    with LoopbackSite() as site:
        urls = [serve(site, body, f"/{number}") for number, (_, body) in enumerate(pages.values())]
        return dict(zip(pages, zip(urls, render_all(urls, **settings), strict=True), strict=True))


@pytest.fixture(scope="module")
def scrolled():
    return render_each(SCROLLED)


@pytest.fixture(scope="module")
def pressed():
    return render_each(PRESSED, expand=True)


@pytest.mark.parametrize("kind", SCROLLED)
def test_scrolling_gets_every_item_once_and_in_order_from(scrolled, kind):
    url, rendering = scrolled[kind]
    assert items_in(rendering.html) == list(range(SCROLLED[kind][0]))
    assert (rendering.partial, rendering.final_url, rendering.errors) == (None, url, ())


@pytest.mark.parametrize("kind", PRESSED)
def test_expanding_gets_every_item_once_and_in_order_from(pressed, kind):
    url, rendering = pressed[kind]
    assert items_in(rendering.html) == list(range(PRESSED[kind][0]))
    assert (rendering.partial, rendering.final_url, rendering.errors) == (None, url, ())


VIRTUAL_LIST = """<div style="height: ${above}px">Boats</div><div id=pane><div id=list></div></div>
    <footer style="height: ${below}px">Harbour</footer><script>
    const {heights, spare, inPane, layout, delay} = SHAPE;
    const tops = [0]; for (const height of heights) tops.push(tops.at(-1) + height);
    if (inPane) pane.style = 'height: 450px; overflow: auto';
    list.style = `position: relative; box-sizing: border-box; height: ${tops.at(-1)}px`;
    const made = new Map();
    function draw() {
        const top = (inPane ? pane.getBoundingClientRect().top : 0) - list.getBoundingClientRect().top;
        const shown = range(0, heights.length).filter((i) =>
            tops[i + 1] > top - spare && tops[i] < top + (inPane ? 450 : innerHeight) + spare);
        for (const [i, row] of made) if (!shown.includes(i) || layout == 'rebuilt') { row.remove(); made.delete(i) }
        for (const i of shown.filter((i) => !made.has(i))) {
            const row = document.createElement('div'); made.set(i, row);
            row.innerHTML = `<div>${item(i)}</div><div>In port</div>`;
            row.style = `height: ${heights[i]}px;` +
                (layout == 'padded' ? '' : `position: absolute; top: ${tops[i]}px`);
            list.insertBefore(row, layout == 'padded' ? made.get(shown.find((j) => j > i && made.has(j))) : null);
        }
        if (layout == 'padded') list.style.paddingTop = `${tops[shown[0] ?? 0]}px`;
    }
    draw(); (inPane ? pane : window).onscroll = () => delay ? setTimeout(draw, delay) : draw()</script>"""


def test_virtual_lists_of_random_shapes_are_got_whole_and_in_order():
    chance, pages = random.Random(1), {}
    for _ in range(6):
        tallest = chance.choice([40, 120, 500])
        shape = {
            "heights": [chance.randint(40, tallest) for _ in range(7000 // (40 + tallest))],
            "spare": chance.choice([0, 100, 600]),
            "inPane": chance.random() < 0.5,
            "layout": chance.choice(["padded", "placed", "rebuilt"]),
            "delay": chance.choice([0, 0, 40]),
        }
        margins = {"above": chance.choice([30, 1800]), "below": chance.choice([30, 1800])}
        body = Template(VIRTUAL_LIST).safe_substitute(margins).replace("SHAPE", json.dumps(shape))
        pages[json.dumps(margins | shape)] = len(shape["heights"]), body

    for shape, (_, rendering) in render_each(pages).items():
        assert (items_in(rendering.html), rendering.partial) == (list(range(pages[shape][0])), None), shape


def test_a_page_with_no_end_is_partial_and_no_failure(site):
    feed = """<div id=list></div><div id=end></div><script>let n = 0;
        onSight(end, () => list.insertAdjacentHTML('beforeend', rows(n, n += 4, paragraph)))</script>"""
    button = "<button onclick=\"this.before(item(window.n = (window.n ?? -1) + 1), ' ')\">Show more</button>"

    renderings = render_all([serve(site, feed), serve(site, button, "/button")], expand=True)

    for rendering in renderings:
        items = items_in(rendering.html)
        assert items == list(range(len(items)))
        assert 50 <= len(items) <= 4 * 55
        assert (rendering.partial, rendering.passing_failure, rendering.settled) == (
            "scroll_limit",
            None,
            True,
        )


def test_what_an_ordinary_page_changes_or_removes_while_it_is_scrolled_is_not_kept(site):
    body = f"""<div id=toast style="position: fixed; top: 0">GONE {PROSE}</div><p id=wait>GONE</p>
        <div><p id=a>GONE 1</p><p id=b>GONE 2</p></div><div id=folded>{PROSE}</div>
        <div style="height: 4000px"><p id=counter style="position: sticky; top: 0">GONE</p></div><script>
        onscroll = () => {{ window.toast?.remove(); window.wait?.remove(); folded.hidden = true;
            a.textContent = b.textContent = counter.textContent = 'At ' + scrollY }}</script>"""
    [rendering] = render_all([serve(site, body)])
    assert ("GONE" in rendering.html, rendering.html.count("The harbour office")) == (False, 1)


def test_nothing_is_pressed_unless_that_is_asked_for(site):
    [rendering] = render_all([serve(site, PRESSED["load more"][1])])
    assert items_in(rendering.html) == [0, 1, 2, 3]


def test_expanding_sends_no_form_follows_no_link_and_answers_no_banner(site):
    tell = "onclick=\"fetch('/pressed')\""
    guarded = f"""<main>{PROSE}
        <form action="/form"><button {tell}>Show more</button></form>
        <form action="/form" method=post><button type=button onclick="form.submit()">Load more</button>
            <button type=button onclick="form.requestSubmit()">See more</button></form>
        <a href="/link" class="load-more" {tell}>Load more</a> <a href="/link"><button>View more</button></a>
        <button onclick="location = '/link'">View all</button> <button onclick="window.open('/link')">See all</button>
        <div role=tablist><a role=tab href="/link">Wind</a><a role=tab href="/link">Tide</a></div>
        <div class="tab-content"><button {tell}>Add to basket</button><button {tell}>Delete all</button></div></main>
        <div>We use cookies. <button {tell}>Show more</button><button {tell}>Accept all</button></div>
        <div id=consent><b role=tab {tell}>Vendors</b><b role=tab {tell}>Purposes</b></div>"""
    router = f"""<main id=app>{PROSE}<button onclick="history.pushState(0, '', '/other'); app.innerHTML = item(9)"
        >View all</button></main>"""
    urls = [serve(site, guarded), serve(site, router, "/app")]

    renderings = render_all(urls, expand=True)

    assert sorted(site.paths()) == ["/", "/app"]
    assert [(each.final_url, "harbour office" in each.html) for each in renderings] == [
        (url, True) for url in urls
    ]


def test_a_frame_of_the_same_site_is_written_in_its_place_and_no_other(site):
    def at(host, path):
        return f"http://{host}:{site.server_port}{path}"

    serve(
        site,
        "<script>ask(0, 1).then((text) => setTimeout(() => document.body.append(text), 300))</script>",
        "/late",
    )
    serve(site, '<script>document.write(item(1))</script><iframe src="/inner"></iframe>', "/outer")
    serve(site, "<script>document.write(item(2))</script>", "/inner")
    serve(site, "<script>document.write(item(99))</script>", "/unwanted")
    site.add("/moved", "", 302, headers={"Location": "/outer"})
    site.add("/gone", "item-99", 404)
    serve(site, f"""<h1>Tides</h1><iframe src="/late"></iframe><iframe src="{at("cdn.a.test", "/moved")}"></iframe>
        <iframe id=blank></iframe><script>blank.contentDocument.body.append(item(3))</script>
        <iframe src="{at("b.test", "/unwanted")}"></iframe><iframe src="/unwanted" hidden></iframe>
        <iframe src="/gone"></iframe>
        <p style="height: 20000px"></p><iframe src="/feed" loading=lazy></iframe>""")  # fmt: skip
    serve(site, """<div id=list></div><p id=end>End</p><script>let n = 4;
        const more = () => n < 10 && (list.innerHTML += rows(n, n += 2, paragraph)); more(); onSight(end, more)
        </script>""", "/feed")  # fmt: skip
    site.add("/set", '<frameset cols="50%,*"><frame src="/late"><frame src="/outer"></frameset>')

    framed, frameset = render_all([at("a.test", "/"), at("a.test", "/set")], frames=True)

    assert (items_in(framed.html), items_in(frameset.html)) == (list(range(10)), [0, 1, 2])
    assert f'<iframe src="{at("cdn.a.test", "/outer")}" srcdoc="&lt;!DOCTYPE html' in framed.html
    assert items_in(render_all([at("a.test", "/")])[0].html) == []
