import pytest
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate import Gate

URL = "https://harbour.example/old/page"


def outcome(html, **options):
    decision = Gate().decide(html, URL, **options)
    return decision.action, decision.reason


def refresh(content):
    return f'<meta http-equiv="Refresh" content="{content}">'


@pytest.mark.parametrize(
    ("html", "reason", "target"),
    [
        (page("Moved", refresh("0; url=/new")), "meta_refresh", "https://harbour.example/new"),
        (
            page("", refresh("5;URL='https://other.example/a?b=1'")),
            "meta_refresh",
            "https://other.example/a?b=1",
        ),
        (
            page("", '<base href="/docs/">' + refresh("0,next")),
            "meta_refresh",
            "https://harbour.example/docs/next",
        ),
        (
            page("<script>window.location.replace('new')</script>"),
            "script_redirect",
            "https://harbour.example/old/new",
        ),
        (
            page('<script>location.href = "/a" + location.hash;</script>'),
            "script_redirect",
            "https://harbour.example/a",
        ),
        (
            page('<script>var to = "/a";\nwindow.location = to;</script>'),
            "script_redirect",
            "https://harbour.example/a",
        ),
        (
            page("<script>setTimeout(function () { location = '/a' }, 900)</script>"),
            "script_redirect",
            "https://harbour.example/a",
        ),
        ("<body onload=\"document.location='/a'\">", "script_redirect", "https://harbour.example/a"),
        (
            page("<script>location.replace(pick())</script>", f"<noscript>{refresh('0;url=/en')}</noscript>"),
            "script_redirect",
            "https://harbour.example/en",
        ),
    ],
)
def test_a_redirect_names_its_target(html, reason, target):
    decision = Gate().decide(html, URL)
    assert (decision.action, decision.reason, decision.redirect_to) == ("redirect", reason, target)


@pytest.mark.parametrize(
    "html",
    [
        page(NAV + PROSE, refresh("300; url=/front")),
        page("Scores", refresh("10")),
        page("Scores", refresh(f"10; url={URL}")),
        page("Go", refresh("0; url=javascript:alert(1)")),
        SHELL.replace("</head>", f"<noscript>{refresh('0; url=/no-js')}</noscript></head>"),
        SHELL.replace("</head>", "<script>if (old) location.href = '/unsupported'</script></head>"),
        page("<button>Go</button><script>function go() { location.href = '/a' }</script>"),
        page("<script>// location.href = '/a'\n</script>"),
        page("<script>location.href = '/user/' + name</script>"),
        page("<script>var location = 'Harbour'; boat.location = '/quay'</script>"),
    ],
)
def test_what_does_not_send_every_visitor_away_is_no_redirect(html):
    assert outcome(html)[0] in ("static", "render")


@pytest.mark.parametrize(
    "code",
    [
        "location.replace(new URL(['tides', 'today'].join('/'), location.origin))",
        "window.location.href = 'https://new.example' + location.pathname",
        "const lang = navigator.language.slice(0, 2); setTimeout(() => { location = `/${lang}/` }, 500)",
    ],
)
def test_a_page_that_computes_where_every_visitor_goes_is_rendered(code):
    notice = "<h1>The tide table has moved</h1><p>You are on your way to it.</p>"
    assert outcome(page(f"{notice}<script>{code}</script>")) == ("render", "script_redirect")
    for html in (f"{notice}<script>if (old) {{ {code} }}</script>", f"{PROSE}<script>{code}</script>"):
        assert outcome(page(html))[1] != "script_redirect"


@pytest.mark.parametrize("code", ["location = '#' + tab", "same = location == home", f"location = '{URL}'"])
def test_code_that_stays_on_the_page_computes_no_redirect(code):
    assert outcome(page(f"<h1>Tides</h1><script>{code}</script>"))[1] != "script_redirect"


def test_a_3xx_redirects_by_its_header_or_else_its_body():
    assert Gate().decide(b"", URL, status=301, location="/new").redirect_to == "https://harbour.example/new"
    assert (
        Gate().decide('<a href="/new">Moved</a>', URL, status=302).redirect_to
        == "https://harbour.example/new"
    )
    assert outcome(ARTICLE, status=304) == ("static", "content_present")


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (page("<script>window._cf_chl_opt = {}</script>", title="harbour.example"), "bot_challenge"),
        (page("<h1>Checking your browser before you go on</h1>"), "bot_challenge"),
        (page('<div id="px-captcha"></div><script src="/c.js"></script>'), "captcha"),
        (page('<p>Please verify you are a human.</p><div class="g-recaptcha"></div>'), "captcha"),
        (page("<h1>403 Forbidden</h1>", title="403 Forbidden"), "access_denied"),
        (page("<p>This site is not available in your region.</p>"), "access_denied"),
        (
            page("<h1>Before you continue</h1><p>We use cookies.</p><button>Accept all</button>"),
            "consent_wall",
        ),
    ],
)
def test_a_wall_is_reported_even_when_served_with_200(html, reason):
    assert outcome(html) == ("blocked", reason)


@pytest.mark.parametrize(
    "html",
    [
        page(f'{NAV}{PROSE}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
        page(f'{NAV}<p>Open daily.</p><script src="/_Incapsula_Resource?SWJIYLWA=1"></script>'),
        page(f"{NAV}<h1>Access denied</h1>{PROSE}", title="How to fix Access Denied errors"),
        page(f"{NAV}<form><input><input><input><p>Confirm you are not a robot.</p></form>", title="Contact"),
        page(f"{NAV}{PROSE}<div>Before you continue: we use cookies.</div>"),
        SHELL.replace("</head>", '<script src="https://js.datadome.co/tags.js"></script></head>'),
    ],
)
def test_a_beacon_or_a_mention_is_no_wall(html):
    assert outcome(html)[0] in ("static", "render")


@pytest.mark.parametrize(
    ("html", "status", "expected"),
    [
        (SHELL, 404, ("render", "empty_shell")),
        (SHELL, 403, ("render", "empty_shell")),
        (SHELL, 500, ("render", "empty_shell")),
        (ARTICLE, 404, ("static", "content_present")),
        (ARTICLE, 401, ("blocked", "access_denied")),
        (ARTICLE, 429, ("blocked", "rate_limited")),
        (ARTICLE, 503, ("skip", "server_error")),
    ],
)
def test_an_error_status_counts_only_where_the_body_is_no_shell(html, status, expected):
    assert outcome(html, status=status) == expected


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (SHELL, "text/plain"),
        (b'{"html": "<div></div>"}', None),
        (b"%PDF-1.7\n<< /Type /Catalog >>", "text/html"),
        (b"\x89PNG\r\n\x1a\n\x00\x00<a>", None),
        (b'<?xml version="1.0"?><rss></rss>', None),
        (b"\x00" * 20_000_000, "video/mp4"),
    ],
    ids=range(6),
)
def test_what_is_not_html_is_skipped(body, content_type):
    assert outcome(body, content_type=content_type) == ("skip", "not_html")


def test_html_is_recognised_without_a_useful_type():
    xhtml = '<?xml version="1.0"?>\n' + SHELL
    for content_type in (None, "application/octet-stream", "Application/XHTML+XML; charset=utf-8"):
        assert outcome(xhtml, content_type=content_type)[0] == "render"


def test_a_page_with_no_way_to_run_script_is_static_and_keeps_its_probability():
    inert = page('<div id="root"></div><script type="application/ld+json">{}</script>')
    decision = Gate().decide(inert, threshold=0)
    assert (decision.action, decision.reason) == ("static", "no_script")
    assert 0 < decision.probability < 1
    for way in (
        '<img src=x onerror="go()">',
        "<svg><script>go()</script></svg>",
        '<p>a<script src="a.js"></script></p>',
    ):
        assert Gate().decide(page(way), threshold=0).action == "render"


@pytest.mark.parametrize(
    ("inside", "action"),
    [
        ('<div itemprop="text">Is the slipway open?</div><div itemprop="text">From May.</div>', "static"),
        ("<article>Is the slipway open?</article><article>From May.</article>", "static"),
        ("<main><article>The friendliest harbour on the coast.</article></main>", "render"),
    ],
)
def test_a_short_thread_in_noscript_is_the_page_and_a_blurb_is_not(inside, action):
    html = f'<title>Slipway - Forum</title><div id="app"></div><noscript><h1>Slipway</h1>{inside}</noscript>'
    assert outcome(f'{html}<script src="/main.4f9c2a1b.js"></script>', explain=True)[0] == action
