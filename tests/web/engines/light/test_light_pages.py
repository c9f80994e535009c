"""What the light engine makes of a page's scripts."""

import json
import random
import re
import time

import pytest

from jsgate.web.rendering import RenderError

ARTICLE = f"<p>{'An article that was there from the start. ' * 10}</p>"
SHOW = "(window.shown ??= document.body.append('FOU' + 'ND') ?? true)"
JS = "text/javascript"


def page(script, body=ARTICLE):
    return f"<!DOCTYPE html><title>Page</title><body>{body}<script>{script}</script>"


WAYS_TO_ADD_CONTENT = {
    "a late timer": page(f"setTimeout(() => {SHOW}, 1900)"),
    "a timer given as text": page(f'setTimeout("{SHOW}", 100)'),
    "a timer after an answer": page(
        f"setTimeout(() => fetch('/data').then(() => setTimeout(() => {SHOW}, 1500)), 1500)"
    ),
    "a long timer among short ones": page(
        f"setTimeout(() => {SHOW}, 3000); setTimeout(() => setTimeout(() => {{}}, 1000), 1500)"
    ),
    "work in many slices": page(f"let n = 0; (function go() {{ ++n < 200 ? setTimeout(go) : {SHOW} }})()"),
    "a counter of ticks": page(f"let n = 0; setInterval(() => ++n == 80 && {SHOW}, 20)"),
    "a chain of messages": page(
        f"let n = 0; const c = new MessageChannel(); "
        f"c.port1.onmessage = () => ++n < 300 ? c.port2.postMessage(0) : {SHOW}; c.port2.postMessage(0)"
    ),
    "an animation that reads the time": page(
        f"const end = Date.now() + 900; (function go() {{ new Date() < end ? requestAnimationFrame(go) : {SHOW} }})()"
    ),
    "an animation that skips stalls": page(
        "let last = Date.now(), run = 0; (function go() { const gap = Date.now() - last; last += gap;"
        f"(run += gap > 500 ? 33 : gap) < 1500 ? requestAnimationFrame(go) : {SHOW} }})()"
    ),
    "requests with timeouts": page(
        "const get = () => { const stop = new AbortController(), timer = setTimeout(() => stop.abort(), 2000);"
        "return fetch('/data?' + timer, {signal: stop.signal}).then(() => clearTimeout(timer)) };"
        f"get().then(get).then(get).then(() => {SHOW})"
    ),
    "a splash screen": page(f"setTimeout(() => {SHOW}, 4000)", ARTICLE + "<div class=spinner></div>"),
    "a long loading screen": page(
        "setTimeout(() => document.body.innerText = 'FOU' + 'ND', 12000)", "Loading…"
    ),
    "a splash screen that fades out": page(
        f"logo.addEventListener('animationend', () => {SHOW})", "<div id=logo></div>"
    ),
    "a transition on a full page": page(
        f"logo.addEventListener('transitionend', () => {SHOW})", f"{ARTICLE}<div id=logo></div>"
    ),
    "a module": page(f"import('/module.js').then((module) => module.ready && {SHOW})"),
    "a worker": page(f"new Worker('/worker.js').onmessage = () => {SHOW}"),
    "server-sent events": page(
        f"const s = new EventSource('/events'); s.onmessage = () => (s.close(), {SHOW})"
    ),
    "WebAssembly": page(
        f"WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])).then(() => {SHOW})"
    ),
    "a database": page(
        "const r = indexedDB.open('d'); r.onupgradeneeded = () => r.result.createObjectStore('s');"
        f"r.onsuccess = () => r.result.transaction('s').objectStore('s').get(1).onsuccess = () => {SHOW}"
    ),
    "a split stream": page(
        f"fetch('/data').then((r) => r.body.tee()[1].getReader().read()).then((p) => p.value && {SHOW})"
    ),
    "sound and drawing first": page(
        f"const a = new AudioContext(); a.createGain().connect(a.destination); "
        f"new Path2D().arc(); speechSynthesis.getVoices(); {SHOW}"
    ),
    "a closed shadow root": page(
        "host.attachShadow({mode: 'closed'}).append('FOU' + 'ND')", "<div id=host></div>"
    ),
    "a declared closed root": page("", "<div><template shadowrootmode=closed>FOUND</template></div>"),
    "a written frame": page("frame.contentDocument.body.append('FOU' + 'ND')", "<iframe id=frame></iframe>"),
    "coming into view": page(
        f"new IntersectionObserver(([e]) => e.isIntersecting && {SHOW}).observe(document.body)"
    ),
    "a scroll past a point": page(f"addEventListener('scroll', () => window.scrollY > 900 && {SHOW})"),
    "a scroll to the end": page(
        "const d = document.documentElement;"
        f"onscroll = () => d.scrollTop > 0 && d.scrollTop + d.clientHeight >= d.scrollHeight && {SHOW}"
    ),
    "a scroll of a box": page(
        f"box.addEventListener('scroll', () => box.scrollHeight - box.scrollTop === box.clientHeight && {SHOW})",
        "<div id=box></div>",
    ),
    "a size": page(
        f"new ResizeObserver(([e]) => e.contentRect.width > 300 && {SHOW}).observe(document.body)"
    ),
    "a posted task": page(f"scheduler.postTask(() => {SHOW}, {{delay: 500}})"),
    "scripts that are added in order": page(
        "for (const src of ['/slow.js', '/after.js'])"
        "document.head.append(Object.assign(document.createElement('script'), {src, async: false}))"
    ),
    "an old script type": f"{ARTICLE}<SCRIPT TYPE='application/x-javascript'>{SHOW}</SCRIPT>",
    "a variable named like an API": page(f"var scheduler = {{start: () => {SHOW}}}; scheduler.start()"),
    "a check for a reload": page(f"performance.getEntriesByType('navigation')[0].type != 'reload' && {SHOW}"),
    "a style sheet that is waited for": page(
        f"(function go() {{ link.sheet ? document.styleSheets[0].href == link.href && {SHOW} : setTimeout(go) }})()",
        f"<link id=link rel=stylesheet href=/style.css>{ARTICLE}",
    ),
    "a move to another page": page("setTimeout(() => location = '/moved', 500)"),
    "a meta refresh": "<meta http-equiv=refresh content='1; url=/moved'>",
}


@pytest.mark.parametrize("way", WAYS_TO_ADD_CONTENT)
def test_content_is_found_however_it_comes(light, site, way):
    site.add("/data", "{}", content_type="application/json")
    site.add("/module.js", "export const ready = true", content_type=JS)
    site.add("/worker.js", "setTimeout(() => postMessage(1), 50)", content_type=JS)
    site.routes["/slow.js"] = lambda handler: (
        time.sleep(0.2) or handler.reply("var ready = true", content_type=JS)
    )
    site.add("/after.js", f"ready && {SHOW}", content_type=JS)
    site.add("/events", "data: 1\n\n", content_type="text/event-stream")
    site.add("/moved", "", 302, headers={"Location": "/there"})
    site.add("/there", "FOUND")
    rendering = light.render(site.add("/", WAYS_TO_ADD_CONTENT[way]))
    assert "FOUND" in rendering.html
    assert (rendering.engine, rendering.settled, rendering.partial, rendering.errors) == (
        "light",
        True,
        None,
        (),
    )


@pytest.mark.parametrize(
    ("path", "runs"), [("/guide.html", False), ("/guide.html?q=tide", True), ("/search.html", True)]
)
def test_a_search_index_is_built_only_on_a_page_that_may_show_a_search(light, site, path, runs):
    site.add("/search/worker.js", "onmessage = () => postMessage(1)", content_type=JS)
    script = f"const w = new Worker('/search/worker.js'); w.onmessage = () => {SHOW}; w.postMessage(0)"
    rendering = light.render(site.add(path, page(f"{script}; document.body.append('AF' + 'TER')")))
    assert ("FOUND" in rendering.html, "AFTER" in rendering.html, rendering.errors) == (runs, True, ())


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "utf-16"])
@pytest.mark.parametrize("declared_in", ["header", "meta"])
def test_a_page_keeps_its_encoding(light, site, encoding, declared_in):
    meta = f"<meta charset={encoding}>" * (declared_in == "meta")
    site.add("/more.js", "document.body.append('北')".encode(encoding), content_type=JS)
    body = f"{meta}<body>日本<script>document.body.append('京')</script><script src=/more.js></script>"
    kind = "text/html" + f"; charset={encoding}" * (declared_in == "header")
    html = light.render(site.add("/", body.encode(encoding), content_type=kind)).html
    assert re.sub("<script.*?</script>|<.*?>", "", html) == "日本京北"


def test_an_encoding_that_is_declared_late_is_honoured(light, site):
    body = f"<!--{' ' * 2000}--><meta charset=koi8-r><p>привет".encode("koi8-r")
    assert "привет" in light.render(site.add("/", body, content_type="text/html")).html


def test_a_moved_module_whose_imports_are_not_found_leaves_a_partial_page(light, site):
    site.add("/latest", "", 302, headers={"Location": "/v2/main.js"})
    site.add("/v2/main.js", "import './part.js'", content_type=JS)
    site.add("/v2/part.js", SHOW, content_type=JS)
    rendering = light.render(site.add("/", f"{ARTICLE}<script type=module src=/latest></script>"))
    assert rendering.partial == "missing_feature"


@pytest.mark.parametrize("seed", range(3))
def test_timers_run_in_order_and_never_early(light, site, seed):
    delays = random.Random(seed).choices(range(0, 2000, 50), k=40)
    script = f"""{delays}.forEach((delay, n) => {{
        const due = Date.now() + delay;
        setTimeout(() => document.body.append(`(${{Date.now() >= due && n}})`), delay);
    }})"""
    order = re.findall(r"\((\d+)\)", light.render(site.add("/", page(script))).html)
    assert list(map(int, order)) == sorted(range(40), key=delays.__getitem__)


def test_a_page_that_polls_is_given_real_time(light, site):
    first = []

    def job(handler):
        first.append(time.monotonic())
        handler.reply(json.dumps(first[-1] - first[0] > 0.5))

    site.routes["/job"] = job
    script = (
        f"(async function ask() {{ await (await fetch('/job')).json() ? {SHOW} : setTimeout(ask, 200) }})()"
    )
    assert "FOUND" in light.render(site.add("/", page(script))).html


def test_clocks_and_animations_neither_hold_a_page_up_nor_make_it_partial(light, site):
    script = """
        let frames = 0;
        const pen = document.createElement('canvas').getContext('2d');
        setInterval(() => { pen.clearRect(0, 0, 1, 1); document.body.dataset.frames = ++frames }, 10);
        (function spin() { requestAnimationFrame(spin); document.body.dataset.frames = ++frames })();
        setInterval(() => time.textContent = new Date().toISOString(), 1000);
        addEventListener('scroll', () => document.body.classList.toggle('scrolled', scrollY > 50));
        setTimeout(() => document.body.append('Subscr' + 'ibe'), 8000);
    """
    rendering = light.render(site.add("/", page(script, f"{ARTICLE}<p id=time></p>")))
    assert (rendering.settled, rendering.partial) == (True, None)
    assert int(re.search(r'data-frames="(\d+)"', rendering.html)[1]) < 50
    assert "Subscribe" not in rendering.html


LOAD_MORE = """
    let batch = 0, busy = false;
    async function more() {
      if (busy || batch == BATCHES) return;
      busy = true;
      await fetch('/data?' + ++batch);
      list.insertAdjacentHTML('beforeend', `<li>Batch ${batch}</li>`);
      busy = false;
    }
"""
TRIGGERS = {
    "a mark": "new IntersectionObserver(([e]) => e.isIntersecting && more()).observe(mark)",
    "a new mark each time": "(function watch() { const o = new IntersectionObserver(async () => "
    "{ o.disconnect(); await more(); if (batch != BATCHES) watch() }); o.observe(mark) })()",
    "a listener": "addEventListener('scroll', () => innerHeight + scrollY >= document.body.offsetHeight && more())",
    "a box": "document.addEventListener('scroll', () => mark.getBoundingClientRect().top < innerHeight && more())",
}


@pytest.mark.parametrize("trigger", TRIGGERS)
@pytest.mark.parametrize(("batches", "partial"), [(6, None), (-1, "scroll_limit")])
def test_a_list_is_scrolled_to_its_end_or_to_the_limit(light, site, trigger, batches, partial):
    site.add("/data", "")
    script = f"const BATCHES = {batches}; {LOAD_MORE}; {TRIGGERS[trigger]}"
    rendering = light.render(site.add("/", page(script, f"{ARTICLE}<ul id=list></ul><div id=mark></div>")))
    assert "Batch 6<" in rendering.html
    assert rendering.partial == partial


@pytest.mark.parametrize("scroller", ["box", "window"])
def test_a_virtual_list_is_partial_and_keeps_its_first_rows(light, site, scroller):
    script = f"""
        function draw() {{
          const first = Math.min(Math.floor((box.scrollTop || scrollY) / 50), 50);
          rows.innerHTML = Array.from({{length: 10}}, (_, n) => `<p>Row ${{first + n}}</p>`).join('');
        }}
        {scroller}.addEventListener('scroll', draw); draw();
    """
    rendering = light.render(
        site.add("/", page(script, "<div id=box><div id=rows style='height:3000px'></div></div>"))
    )
    assert rendering.partial == "scroll"
    assert "Row 0<" in rendering.html


def test_a_short_virtual_list_is_partial_although_scrolling_takes_no_row_away(light, site):
    body = "<div id=box><div style='height:900px'><p>Row 0</p></div></div>"
    assert (
        light.render(site.add("/", page("box.addEventListener('scroll', () => {})", body))).partial
        == "scroll"
    )


@pytest.mark.parametrize(("use", "partial"), [("gl.clear(0)", "missing_feature"), ("gl?.clear(0)", None)])
def test_a_script_that_fails_for_want_of_webgl_leaves_a_partial_page(light, site, use, partial):
    script = f"const gl = document.createElement('canvas').getContext('webgl'); {use}"
    assert light.render(site.add("/", page(script))).partial == partial


NEEDS_THAT_THE_ENGINE_LACKS = {
    "an API": page("navigator.serviceWorker.register('/worker.js')"),
    "a class": page("new XSLTProcessor()"),
    "an API whose error is caught": page(
        "Promise.resolve().then(() => document.getAnimations()).catch(console.error)"
    ),
    "a tag written in pieces": page("document.write('<a href=\"/boats'); document.write('\">Boats</a>')"),
    "written rows": "<table><script>document.write('<tr><td>Boats</td></tr>')</script></table>",
    "a frame that is read": "<iframe src=/part onload='this.before(this.contentDocument.body.firstChild)'></iframe>",
    "an HTML import": page("", f"<link rel=import href=/part>{ARTICLE}"),
    "an extended element": page("", f"<ul is=boat-list></ul>{ARTICLE}"),
    "a JSON module": "<script type=module>import boats from '/boats.json' with {type: 'json'}</script>",
}
HARMLESS_TO_THE_ENGINE = {
    "a missing element": page("document.querySelector('#menu').focus()"),
    "a forgotten jQuery": page("$('p').fadeIn()"),
    "a missing library": page("Slider.start()", f"{ARTICLE}<script src=/gone.js></script>"),
    "a logged message": page("console.warn('onReady is not a function')"),
    "whole tags written": page("document.write('<p>', '1 < 2', '</p>')"),
    "a frame that is only shown": page("", f"{ARTICLE}<iframe src=/part></iframe>"),
}


@pytest.mark.parametrize("case", NEEDS_THAT_THE_ENGINE_LACKS | HARMLESS_TO_THE_ENGINE)
def test_a_page_is_partial_only_if_it_needs_what_the_engine_lacks(light, site, case):
    site.add("/part", "<p>Boats</p>")
    site.add("/boats.json", '{"boats": []}', content_type="application/json")
    rendering = light.render(site.add("/", (NEEDS_THAT_THE_ENGINE_LACKS | HARMLESS_TO_THE_ENGINE)[case]))
    assert rendering.partial == ("missing_feature" if case in NEEDS_THAT_THE_ENGINE_LACKS else None)


def test_failed_requests_errors_and_the_status_are_reported(light, site):
    site.add("/busy", "", 503)
    script = """fetch('/busy?key=secret'); const x = new XMLHttpRequest();
        x.open('GET', '/gone'); x.send(); throw Error('broken')"""
    rendering = light.render(site.add("/", page(script), 203))
    assert rendering.refused == (("fetch", site.url("/busy")),)
    assert rendering.missing == (("xhr", site.url("/gone")),)
    assert (rendering.errors, rendering.status, rendering.passing_failure) == (
        ("broken",),
        203,
        "failed_request",
    )


@pytest.mark.parametrize(
    ("path", "is_data"),
    [("/reviews", True), ("/none", True), ("/search_index.json", False), ("/next?_rsc=1", False)],
)
def test_a_request_for_data_is_reported_whatever_it_brings(light, site, path, is_data):
    site.add("/reviews", "[]")
    assert light.render(site.add("/", page(f"fetch('{path}')"))).asked_for_data == is_data


def test_a_loading_screen_that_stays_is_not_taken_for_the_page(light, site):
    rendering = light.render(site.add("/", page("setInterval(() => {}, 100)", "Loading…")))
    assert (rendering.settled, rendering.passing_failure) == (False, "still_loading")


def test_data_that_does_not_come_in_time_leaves_a_partial_page(open_light, site):
    site.routes["/slow"] = lambda handler: handler.rfile.read(1)
    rendering = open_light(timeout=2).render(site.add("/", page("fetch('/slow')")))
    assert ARTICLE in rendering.html
    assert (rendering.settled, rendering.partial, rendering.passing_failure) == (
        False,
        "deadline",
        "deadline",
    )
    assert rendering.refused == (("fetch", site.url("/slow")),)


@pytest.mark.parametrize("target", ["http://unknown.test/", "/nothing", "/download"])
def test_a_page_that_leaves_for_nowhere_is_an_error(light, site, target):
    site.add("/nothing", "", 204)
    site.add("/download", "PK", content_type="application/zip", headers={"Content-Disposition": "attachment"})
    with pytest.raises(RenderError) as caught:
        light.render(site.add("/", page(f"location = '{target}'")))
    assert caught.value.code == "navigation"
