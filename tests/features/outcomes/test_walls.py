import pytest
from support.pages import NAV, PROSE, SHELL, page

from jsgate import Gate
from jsgate.features.outcomes import challenges

URL = "https://harbour.example/news/tides"
SENSOR = '<script src="/_Incapsula_Resource?SWJIYLWA=71"></script>'
WIDGET = (
    '<div class="h-captcha" data-sitekey="k"></div><script src="https://js.hcaptcha.com/1/api.js"></script>'
)
SET_COOKIE = "document.cookie = 'pass=4f2a; path=/';"


def refresh(target):
    return page("", f'<meta http-equiv="refresh" content="0;{target}">')


def script(code):
    return f"<script>{code}</script>"


def outcome(html, url=URL):
    decision = Gate().decide(html, url)
    return decision.reason if decision.action == "blocked" else decision.action


CHECKS = {
    "Akamai": (
        page('<div id="sec-if-cpt-container"></div><script src="/x/y?v=1"></script>'),
        "bot_challenge",
    ),
    "Akamai's refresh": (refresh("/news/tides?bm-verify=AAQ"), "bot_challenge"),
    "AWS WAF": (
        page(script("window.gokuProps = {}") + '<div id="challenge-container"></div>'),
        "bot_challenge",
    ),
    "DataDome": (page(script("var dd={'host':'geo.captcha-delivery.com'}")), "captcha"),
    "Fastly": (page("<p>Attendez</p>", '<link href="/_fs-ch-1a/assets/styles.css">'), "bot_challenge"),
    "Kasada": (page('<script src="/1/2/ips.js?KP_UIDz=0a"></script>'), "bot_challenge"),
    "Reblaze": (page(script("window.rbzns={seed:1}")), "bot_challenge"),
    "after a large font": (
        page(script("window._cf_chl_opt={}"), f"<style>/*{'A' * 200_000}*/</style>"),
        "bot_challenge",
    ),
    "a sensor alone": (page("", SENSOR), "bot_challenge"),
    "F5's sensor alone": (
        page("<noscript>Rejected</noscript>", '<script src="/TSPD/08?type=10"></script>'),
        "bot_challenge",
    ),
    "a widget alone": (
        page(f"<p>Osoita, että olet ihminen.</p><form>{WIDGET}<button>Jatka</button></form>"),
        "captcha",
    ),
    "a picture to copy": (page('<form><img src="/c.png"><input name="captcha_code"></form>'), "captcha"),
    "refresh to a captcha": (refresh("/.well-known/xcaptcha/?r=1"), "captcha"),
    "script to a captcha": (page(script("location = '/guard/showcaptcha?back=%2Fnews'")), "captcha"),
    "refresh to a challenge": (refresh("/waf/challenge?to=/news"), "bot_challenge"),
    "cookie and reload": (
        page(script(SET_COOKIE + "setTimeout(() => location.reload(), 9)")),
        "bot_challenge",
    ),
    "cookie and the same address": (page(script(SET_COOKIE + "location = location.href")), "bot_challenge"),
    "cookie and a counter": (page(script(f"{SET_COOKIE} location.href = '{URL}?try=1'")), "bot_challenge"),
    "cookie and refresh": (
        page(script(SET_COOKIE), '<meta http-equiv="refresh" content="1">'),
        "bot_challenge",
    ),
    "computed cookie": (
        page(script("document.cookie='t='+solve(7);location='//www.a.example/?i=1'")),
        "bot_challenge",
    ),
}
REFUSAL = (
    "<h1>Sorry, you have been blocked</h1><h2>Why did this happen?</h2><p>A security service guards this site. "
    "Something in your request made our firewall block it, such as a word that attackers often send.</p>"
    "<p>Write to the owner, and say what you were doing when the block appeared. Quote the Ray ID below.</p>"
)
MORE_REFUSAL = "".join(
    f"<p>Rule {n} may block a request whose address or form looks unusual.</p>" for n in range(14)
)
CHECKS |= {
    "a long refusal under Cloudflare's title": (
        page(REFUSAL + MORE_REFUSAL, title="Attention Required! | Cloudflare"),
        "access_denied",
    ),
    "a long refusal under the site's title": (page(REFUSAL + MORE_REFUSAL), "access_denied"),
    "Cloudflare's refusal in Welsh": (
        page('<h1 data-translate="block_headline">Rhwystrwyd</h1>' + "<p>Ni allwch weld y wefan hon.</p>"),
        "access_denied",
    ),
    "a vendor's element beside unlisted words": (
        page('<h1>Satama</h1><p>Paina ja pidä painiketta pohjassa.</p><div id="px-captcha"></div>'),
        "captcha",
    ),
    "a vendor's script beside words about a check": (
        page(
            '<h1>Wir prüfen Ihren Browser</h1><script src="/.well-known/ddos-guard/js-challenge/a.js"></script>'
        ),
        "bot_challenge",
    ),
    "Radware's captcha": (
        page(
            "<h1>Sorry</h1><p>Your clicks made us think that you are a bot.</p>"
            + script("c='validate.perfdrive.com'")
        ),
        "captcha",
    ),
}
CONTENT = {
    "an article": f"{NAV}<main><h1>Tides</h1><p>{'High water comes an hour later each day. ' * 8}</p></main>",
    "one line": "<p>The office is closed until Monday.</p>",
    "a heading": "<h1>Opening soon</h1>",
    "a picture": '<img src="/quay.jpg">',
    "a menu": NAV,
    "a form": '<form><input name="user"><input type="password"><button>Enter</button></form>',
    "a page on security": f"{NAV}<h1>Harbour security</h1><p>We verify each pass, and block the gate at dusk.</p>",
    "an app": '<div id="app"></div><script src="/app.js"></script>',
}
MARKS = "|".join([challenges._SENSORS, *(wall.marks for wall in challenges._WALLS)]).split("|")
NO_CHECKS = {
    "an invisible captcha's frame in a rendered page": (
        page(
            '<h1>Opening soon</h1><iframe src="https://a.example/recaptcha/anchor?size=invisible"></iframe>'
        ),
        None,
    ),
    "an article on refusals": (page(NAV + REFUSAL + MORE_REFUSAL), None),
    "a sensor on a page that code writes": (page(SENSOR + script("document.write('<p>Tides</p>')")), None),
    "a sensor on an app": (SHELL.replace("</head>", SENSOR + "</head>"), "render"),
    "a sensor on a redirect": (refresh("/new") + SENSOR, "redirect"),
    "a sensor on a picture": (page('<img src="/soon.png">' + SENSOR), None),
    "a sensor on frames": (f'{SENSOR}<frameset><frame src="/main"></frameset>', None),
    "a sign-in form": (page(f'<form><input name="user"><input type="password">{WIDGET}</form>'), None),
    "a form that script builds": (
        page(f'<div id="form"></div>{WIDGET}<script src="/form.js"></script>'),
        None,
    ),
    "a moved article about captchas": (refresh("/docs/plugins/captcha/"), "redirect"),
    "a puzzle of the day": (refresh("/challenge?day=3"), "redirect"),
    "a remembered language": (page(script("document.cookie = 'lang=en'; location = '/en/'")), "redirect"),
    "a game": (
        page("<canvas></canvas>" + script(f"function again() {{ {SET_COOKIE} location.reload() }}")),
        None,
    ),
    "an app that reloads": (SHELL + script(SET_COOKIE + "if (stale) location.reload()"), "render"),
}

BACK = '<input type="hidden" name="back" value="/news/tides">'
PARTNERS = "".join(
    f'<li>Firma {n} speichert Cookies für ein Jahr und misst Werbung. <a href="https://ads{n}.example/">Mehr</a>'
    for n in range(150)
)
NOTICE = (
    "<p>We and our partners store cookies on your device to measure our readership and to choose adverts.</p>"
)
BANNER = f'<div class="notice">{NOTICE}<button>Accept all</button></div>'
FORM_BANNER = f'<div>{NOTICE}<form action="/consent">{BACK}<button>Accept</button></form></div>'
CONSENT_WALLS = {
    "long, with partners": page(
        "<div><h1>Willkommen</h1><p>Wir finanzieren uns über Werbung und Cookies.</p>"
        f'<form action="/weiter"><button>Zustimmen</button></form></div><ul>{PARTNERS}</ul>'
    ),
    "long, under a heading of its own": page(f"<h2>Your privacy</h2>{FORM_BANNER}<ul>{PARTNERS}</ul>"),
    "Finnish": page(
        f"<h1>Satama</h1><p>Käytämme evästeitä mainontaan.</p><form>{BACK}<button>Hyväksyn</button></form>"
    ),
    "Japanese": page(
        "<h1>クッキーの使用について</h1><p>続けるには同意が必要です。</p><button>同意する</button>"
    ),
    "a language with no listed word": page(
        "<h1>Karibu</h1><p>Tunatumia vidakuzi ili kuboresha huduma zetu na kupima idadi ya wasomaji wetu.</p>"
        '<form action="/gdpr/save"><button>Endelea</button></form>'
    ),
    "no listed word or name": page(
        "<div><p>Rydym yn defnyddio cwcis i wella ein gwasanaeth ac i fesur nifer ein darllenwyr bob dydd.</p>"
        f'<form action="/iawn">{BACK}<button>Iawn</button></form><a href="/privacy">Polisi</a></div>'
    ),
    "under the site's name": page(
        f"<header><h1>Harbour</h1></header>{FORM_BANNER}<footer>© Harbour</footer>"
    ),
    "a link": page(f'{NOTICE}<a href="/accept?back=/news">I agree</a>'),
    "a button that reloads": page(
        BANNER + script(f"button.onclick = () => {{ {SET_COOKIE} location.reload() }}")
    ),
    "a consent manager alone": page(
        '<div id="message"></div><script src="https://cmp.harbour.example/loader.js"></script>'
        + script("onConsentReady(() => { location.href = back })")
    ),
    "a link with the way back": page(
        "<div><h1>Innan du läser vidare</h1><p>Vi och våra partner sparar kakor för att kunna visa annonser.</p>"
        '<a href="/vidare?till=%2Fnyheter">Ja, gärna</a> <a href="/val">Egna val</a></div>'
    ),
    "a link, between a header and a footer": page(
        "<header><h1>Il Porto</h1></header><main><p>Usiamo i cookie per la pubblicità, che paga il nostro lavoro.</p>"
        '<a href="/ok?da=https://harbour.example/news">Prosegui</a></main><footer>© Il Porto</footer>'
    ),
    "a plain link that agrees": page(f'<h1>Harbour</h1>{NOTICE}<a href="/yes">Akkoord</a>'),
    "a form under any label": page(
        '<h1>Antes de ler</h1><p>Guardamos cookies no seu aparelho. Leia a <a href="/privacidade">política</a>.</p>'
        '<form method="post" action="/seguir"><input type="submit" value="Seguir"></form>'
    ),
    "a choice of buttons": page(
        "<div><h1>Zanim przejdziesz dalej</h1><p>My i nasi partnerzy używamy plików cookie, aby dobierać reklamy.</p>"
        '<button>Przejdź do serwisu</button><button>Ustawienia</button></div><script src="/brama.js"></script>'
    ),
    "a refresh to one": refresh("https://consent.harbour.example/?continue=https://harbour.example/"),
}
NO_CONSENT_WALLS = {
    "a banner first": page(f"{BANNER}<h1>The harbour</h1>{PROSE}"),
    "a banner with a form": page(f"{FORM_BANNER}<main>{PROSE}</main>"),
    "a banner with a heading": page(f"{FORM_BANNER.replace('<p>', '<h1>Cookies</h1><p>')}{PROSE}"),
    "a banner loose in the text": page(f"{NOTICE}<button>Accept</button>{PROSE}"),
    "a banner over an app": SHELL.replace("</body>", FORM_BANNER + "</body>"),
    "a banner over an unnamed container": page(
        f'{BANNER}<div id="x"></div><script src="/boats.js"></script>'
    ),
    "a banner over a short page": page(f"<h1>Opening soon</h1>{BANNER}"),
    "a banner over a policy": page(f"{BANNER}<h1>Cookie policy</h1>{NOTICE * 9}", title="Cookie policy"),
    "another banner over a policy": page(
        f"<h1>Privacy</h1>{NOTICE * 9}<div>Join our group today <button>Accept</button></div>"
    ),
    "a recipe with a way back": page(
        '<h1>Oat cookies</h1><p>Bake the cookies for ten minutes.</p><a href="/save?back=/oats">Save</a>'
        '<footer><a href="/privacy">Privacy</a></footer>'
    ),
    "a short policy with a sign-in": page(f'<h1>Legal</h1>{NOTICE}<a href="/login?next=/legal">Members</a>'),
    "a short policy with a link home": page(f'<h1>Legal</h1>{NOTICE}<a href="/">Back to the harbour</a>'),
    "a banner with a link, under a heading": page(
        f'<h1>Opening soon</h1><div>{NOTICE}<a href="/ok?back=/">Fine</a></div>'
    ),
    "a banner of buttons over an empty page": page(
        f'<div>{NOTICE}<button>Yes</button><button>No</button></div><script src="/boats.js"></script>'
    ),
    "a recipe": page(f"<h1>Oat cookies</h1>{PROSE}<form><button>Print</button></form>", title="Oat cookies"),
    "a sign-up": page(
        f'{NOTICE}<form action="/join"><input name="mail"><button>Agree and join</button></form>'
    ),
    "a policy's links": page(f'<h1>Privacy</h1>{NOTICE}<a href="/acceptable-use">Acceptable use</a>'),
    "a site's own settings": page(NAV + "".join(f'<a href="/{n}"></a>' for n in range(20)) + FORM_BANNER),
    "an app with a consent manager": SHELL.replace("</head>", '<script src="/consent.js"></script></head>'),
}


@pytest.mark.parametrize(("html", "reason"), CHECKS.values(), ids=CHECKS)
def test_a_bot_check_is_known_by_its_markup_or_shape(html, reason):
    assert outcome(html) == reason


@pytest.mark.parametrize(("html", "action"), NO_CHECKS.values(), ids=NO_CHECKS)
def test_what_only_resembles_a_check_is_none(html, action):
    assert outcome(html) in ([action] if action else ["static", "render"])


@pytest.mark.parametrize("content", CONTENT.values(), ids=CONTENT)
def test_no_vendors_mark_in_a_script_makes_a_wall_of_a_page_with_content(content):
    for mark in MARKS:
        for head in (f"<script src='https://cdn.example/{mark}'></script>", script(f"load(`{mark}`)")):
            assert outcome(page(content, head)) in ("static", "render"), head


@pytest.mark.parametrize("doctype", ['SYSTEM "about:legacy-compat"', 'PUBLIC "-//W3C//DTD HTML 4.01//EN"'])
def test_a_legacy_doctype_changes_no_answer(doctype):
    assert outcome(f"<!DOCTYPE html {doctype}><title>Cookies</title>{PROSE}") == "static"
    assert outcome(f"<!DOCTYPE html {doctype}>{FORM_BANNER}") == "consent_wall"


@pytest.mark.parametrize("html", CONSENT_WALLS.values(), ids=CONSENT_WALLS)
def test_a_consent_wall_is_known_in_any_language_and_at_any_length(html):
    assert outcome(html) == "consent_wall"


@pytest.mark.parametrize("html", NO_CONSENT_WALLS.values(), ids=NO_CONSENT_WALLS)
def test_a_page_with_a_banner_or_about_cookies_is_no_wall(html):
    assert outcome(html) in ("static", "render")


def test_the_page_of_cookie_settings_is_no_wall_where_it_was_asked_for():
    assert outcome(page(FORM_BANNER), "https://harbour.example/help/cookies") == "static"
    assert outcome(page(FORM_BANNER), "https://harbour.example/cookies?back=/news") == "consent_wall"
