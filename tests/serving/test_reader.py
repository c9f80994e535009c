import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.crawling import add_app, article
from support.learning import GAIN, add_deceptive_pages
from support.loopback import LoopbackSite
from support.members import secrets_seen_by, sent
from support.pages import ARTICLE, PROSE, SHELL, page

from jsgate import InputError, JsgateError
from jsgate.serving.reader import AsyncReader, Reader

QUICK = {"delay": 0, "obey_robots": False, "retries": 0, "allow_private": True}
WALL = '<title>Just a moment...</title><div id="challenge-form">Checking your browser before accessing</div>'


def children():
    return {child.pid for child in psutil.Process().children(recursive=True) if child.status() != "zombie"}


@pytest.fixture(scope="module")
def reader():
    with Reader(**QUICK, workers=1, learn=False, render_timeout=60) as shared:
        yield shared


def test_a_static_page_is_read_with_one_request_and_no_browser(site):
    head = '<link rel="canonical" href="/boats">'
    html = ARTICLE.replace("</head>", f"{head}</head>")
    url = site.add("/boats?from=home", html, headers={"X-Robots-Tag": "noindex", "Content-Language": "en"})
    before = children()
    with Reader(**QUICK, engine="chromium") as reader:
        read = reader.read(url)
        assert children() <= before
    assert (read.url, read.final_url, read.status, read.html) == (url, url, 200, html)
    assert (read.decision.action, read.rendered, read.not_rendered) == ("static", False, None)
    assert (read.title, read.language, read.canonical) == ("Harbour", "en", site.url("/boats"))
    assert read.robots == ("noindex",)
    assert read.markdown.startswith("# The harbour\n\nThe harbour office")
    assert read.text.startswith("news boats")
    assert site.url("/tides") in read.links
    assert len(site.requests) == 1


@pytest.mark.parametrize(("choice", "engine"), [("auto", "light"), ("chromium", "chromium")])
def test_a_shell_is_rendered_in_an_engine_that_is_reused_and_ends_with_the_reader(site, choice, engine):
    before = children()
    with Reader(**QUICK, engine=choice) as reader:
        read = reader.read(add_app(site, "/app", "Filled", "/next"))
        started = {pid for pid in children() - before if psutil.Process(pid).ppid() == psutil.Process().pid}
        assert reader.read(add_app(site, "/other", "Other")).rendered
        assert started and started <= children()
    assert not started & children()
    assert (read.rendered, read.decision.action, read.links) == (True, "render", (site.url("/next"),))
    assert (read.engine, read.partial, site.paths().count("/app")) == (engine, None, 1)
    assert read.markdown.startswith("# Filled") and "Kept in the shade" in read.markdown
    with pytest.raises(InputError, match="closed"):
        reader.read(read.url)


def test_redirects_of_every_kind_are_followed_and_credentials_stay_behind(site):
    with LoopbackSite() as other, Reader(**QUICK, headers={"X-Api-Key": "secret"}) as reader:
        end = other.add("/end", article("End"))
        site.add("/script", page(f'<script>location.replace("{end}")</script>'))
        site.add("/meta", page("", '<meta http-equiv="refresh" content="0; url=/script">'))
        site.add("/header", page("Moved"), headers={"Refresh": "0; url=/meta"})
        start = site.add("/", "", status=302, headers={"Location": "/header"})
        read = reader.read(start)
    assert (read.url, read.final_url, read.rendered, read.markdown[:5]) == (start, end, False, "# End")
    assert (sent(site, "/script", "X-Api-Key"), secrets_seen_by(other)) == (["secret"], [])


def test_a_page_that_sets_a_cookie_and_refreshes_is_read(site, reader):
    stub = page("", '<meta http-equiv="refresh" content="0">')
    site.routes["/"] = lambda handler: handler.reply(
        article("In") if handler.headers["Cookie"] else stub, headers={"Set-Cookie": "seen=1"}
    )
    assert reader.read(site.url("/")).markdown.startswith("# In")


def test_what_gives_no_whole_page_raises_with_its_cause(site, reader):
    for path, target in (("/a", "/b"), ("/b", "/a")):
        site.add(path, page(f'<script>location.replace("{target}")</script>'))
    site.add("/cut", ARTICLE, headers={"Content-Length": 99_999})
    site.add("/deep", "<div>" * 100_000)
    causes = {"/a": "too_many_redirects", "/cut": "truncated", "/deep": "limit"}
    for url, cause in {
        **{site.url(path): cause for path, cause in causes.items()},
        "ftp://a": "bad_input",
    }.items():
        with pytest.raises(JsgateError) as raised:
            reader.read(url)
        assert raised.value.code == cause


def test_a_private_address_is_refused_by_default_with_the_way_to_allow_it(site):
    with Reader() as reader, pytest.raises(JsgateError, match="allow_private=True"):
        reader.read(site.add("/", ARTICLE))
    assert site.requests == []


def test_a_wall_an_error_and_a_file_have_no_content(site, reader):
    wall = site.add("/wall", WALL, status=403, headers={"cf-mitigated": "challenge"})
    urls = {
        wall: "blocked",
        add_app(site, "/app", "", script=f"document.documentElement.innerHTML = `{WALL}`"): "blocked",
        site.add("/down", article("Down"), status=503): "skip",
        site.add("/a.pdf", "%PDF-1.7", content_type="application/pdf"): "skip",
    }
    for url, action in urls.items():
        read = reader.read(url)
        assert (read.decision.action, read.title, read.markdown, read.text) == (action, None, "", "")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("text/markdown", "# Tides\n\n*High* at <six>\n"),
        ("text/plain", "東京\n  at six"),
        ("application/json", '{"a": 1}'),
    ],
)
def test_a_text_file_is_given_as_it_is(site, reader, kind, text):
    read = reader.read(site.add("/file", text, content_type=f"{kind}; charset=utf-8"))
    assert (read.decision.action, read.markdown, read.text, read.partial) == ("skip", text, text, None)


def test_frames_of_the_site_are_read_in_their_place_and_others_become_links(site, reader):
    with LoopbackSite("127.0.0.2") as other:
        add_app(site, "/app", "Filled by script")
        site.add(
            "/list/",
            page('<p>Eel traps</p><a href="more">More</a><iframe src="/app"></iframe><iframe src="/">'),
        )
        frames = f'<iframe src="/list/"></iframe><p>Between</p><iframe src="{other.add("/map", ARTICLE)}"></iframe>'
        read = reader.read(site.add("/", page(f"<main><h1>Shop</h1>{frames}</main>")))
    places = [
        read.markdown.index(part) for part in ("Shop", "Eel traps", "Filled by script", "Between", "/map")
    ]
    assert (places, read.partial, other.requests) == (sorted(places), None, [])
    assert site.url("/list/more") in read.links


def test_a_frameset_is_read_and_a_frame_that_is_down_marks_the_page(site, reader):
    site.add("/up", article("Up"))
    site.add("/down", "Try later", status=503)
    read = reader.read(site.add("/", '<frameset cols="*,*"><frame src="/up"><frame src="/down"></frameset>'))
    assert ("# Up" in read.markdown, "Try later" in read.markdown, read.partial) == (True, False, "frame")


def test_a_damaged_pdf_is_marked(site, reader):
    assert reader.read(site.add("/a.pdf", "%PDF-1.7", content_type="application/pdf")).partial == "bad_input"


def test_threads_and_a_running_event_loop_may_share_a_reader(site, reader):
    urls = [site.add(f"/{number}", article(f"Page {number}")) for number in range(8)]

    async def as_in_a_notebook():
        with ThreadPoolExecutor(4) as threads:
            return [reader.read(urls[0]), *threads.map(reader.read, urls[1:])]

    assert [read.markdown[:8] for read in asyncio.run(as_in_a_notebook())] == [
        f"# Page {n}" for n in range(8)
    ]


def test_the_async_reader_learns_a_site_and_names_the_pages_to_read_again(site):
    urls = add_deceptive_pages(site, 5)

    async def read_all():
        async with AsyncReader(**QUICK, workers=1, engine="chromium") as reader:
            first = await reader.read(urls[0])
            for url in urls[1:4]:
                await reader.read(url, render=True)
            return first, await reader.read(urls[4]), await reader.look_again(), await reader.look_again()

    first, last, again, then = asyncio.run(read_all())
    assert (first.rendered, last.decision.reason, GAIN in last.markdown) == (False, "site_memory", True)
    assert (again, then) == ([urls[0]], [])


def test_without_a_browser_a_shell_comes_back_static_and_no_check_shows(site, tmp_path):
    with Reader(**QUICK, engine="chromium", browser=str(tmp_path / "none")) as reader:
        plain = [reader.read(url) for url in add_deceptive_pages(site, 4)]
        shell = reader.read(site.add("/", SHELL))
    assert {(read.decision.action, read.not_rendered) for read in plain} == {("static", None)}
    assert (shell.decision.action, shell.rendered, shell.not_rendered) == ("render", False, "no_browser")


def test_a_base_install_reads_and_an_unclosed_reader_ends_quietly(site):
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["playwright", "lightpanda", "python_socks"]))
sys.modules.update(dict.fromkeys(["scrapy", "crawlee", "pyarrow", "fastapi"]))
from jsgate.serving.reader import Reader
print(Reader(delay=0, allow_private=True).read({site.add("/", ARTICLE)!r}).title)
kept = Reader(delay=0, allow_private=True)
print(kept.read({site.add("/app", SHELL)!r}).not_rendered)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert (result.stdout.split(), result.returncode) == (["Harbour", "no_browser"], 0), result.stderr
    assert "pip install" in result.stderr and "Traceback" not in result.stderr


def test_the_light_engine_alone_renders_with_no_playwright(site):
    program = f"""
import sys
sys.modules["playwright"] = None
from jsgate import Reader
read = Reader(delay=0, allow_private=True).read({add_app(site, "/app", "Filled")!r})
print(read.engine, read.markdown.split()[1])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert (result.stdout.split(), result.stderr) == (["light", "Filled"], "")


def test_an_agent_that_the_light_engine_refuses_goes_to_chromium_undisguised(site):
    agent = "Mozilla/5.0 (compatible; acmebot/1.0)"
    with Reader(**QUICK, user_agent=agent) as reader:
        assert reader.read(add_app(site, "/app", "Filled")).engine == "chromium"
    assert {request.headers["User-Agent"] for request in site.requests} == {agent}


def test_a_login_in_the_url_reaches_the_site_and_no_field_of_the_page(site, reader):
    url = add_app(site, "/app", "Filled", "/next")
    read = reader.read(url.replace("//", "//ann:hunter2@"))
    assert {request.headers["Authorization"] for request in site.requests} == {"Basic YW5uOmh1bnRlcjI="}
    assert read.rendered and "hunter2" not in str(read.to_dict())


@pytest.mark.parametrize(
    "options",
    [
        {"timeot": 1},
        {"workers": 0},
        {"recall": 2},
        {"engine": "firefox"},
        {"engine": "light", "expand": True},
        {"engine": "light", "user_agent": "Mozilla/5.0"},
    ],
)
def test_a_bad_option_is_refused_at_once(options):
    with pytest.raises(InputError):
        Reader(**options)


OFFERS = "<h2>Offers</h2><ul id='offers'></ul>"
FILL = "(offers.innerHTML = '<li>Two crossings for the price of one</li>')"


@pytest.mark.browser
@pytest.mark.parametrize(
    ("engine", "on_failure"),
    [
        ("light", "0"),
        ("chromium", "0"),
        ("light", "window.offers?.remove()"),
        ("light", "window.offers?.append('Sorry, we could not load the offers.')"),
    ],
)
def test_a_list_that_a_failing_api_left_empty_is_reported_beside_long_prose(site, engine, on_failure):
    site.add("/api", "", 500)
    script = f"<script>fetch('/api').then((answer) => answer.ok ? {FILL} : {on_failure})</script>"
    with Reader(allow_private=True, engine=engine, delay=0) as reader:
        waiting = reader.read(site.add("/offers", page(f"<main>{PROSE}{OFFERS}</main>{script}")), render=True)
        whole = reader.read(site.add("/about", page(f"<main>{PROSE}</main>{script}")), render=True)
    assert (waiting.not_rendered, waiting.partial) == ("failed_request", "failed_request")
    assert (whole.rendered, whole.not_rendered, whole.partial) == (True, None, None)


@pytest.mark.browser
def test_a_list_that_needs_a_feature_which_the_light_engine_lacks_comes_from_chromium(site):
    script = f"<script>caches.open('offers').then(() => {FILL})</script>"
    with Reader(allow_private=True, delay=0) as reader:
        read = reader.read(site.add("/", page(f"<main>{PROSE * 3}{OFFERS}</main>{script}")), render=True)
    assert (read.engine, "Two crossings" in read.markdown) == ("chromium", True)
