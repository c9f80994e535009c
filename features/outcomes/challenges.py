"""Bot checks that are known by their markup or their shape, whatever language they are in."""

import re

from jsgate.features.html.phrases import Lexicon, folded
from jsgate.features.html.trackers import SCRIPT_ADDRESSES
from jsgate.features.html.urls import resolve
from jsgate.features.outcomes.redirects import LITERAL_REDIRECT, META_REFRESH
from jsgate.features.signals.survey import Survey

# What each vendor puts only on the wall itself, in lower case. Its beacon on real pages is left out.
_VENDORS = (
    ("Cloudflare", "bot_challenge", "_cf_chl_opt|cf-browser-verification|/orchestrate/chl_page|/l/chk_jschl"),
    ("Cloudflare", "captcha", "/l/chk_captcha|__cf_chl_captcha_tk__"),
    ("Cloudflare", "access_denied", 'cf-error-details" class="cf-error-details-wrapper|"block_headline"'),
    (
        "Akamai",
        "bot_challenge",
        "/_sec/verify|/_sec/cp_challenge/|sec-if-cpt-container|sec-cpt-if|var chlgeid",
    ),
    ("Akamai", "bot_challenge", "?bm-verify=|&bm-verify="),
    (
        "Imperva",
        "bot_challenge",
        "_incapsula_resource?cwudnsai|_incapsula_resource?swudnsai|reeseskipexpiration",
    ),
    ("Imperva", "captcha", "distil_r_captcha|distilidentificationblock"),
    ("DataDome", "captcha", "captcha-delivery.com|captcha&#x2d;delivery.com"),
    ("HUMAN", "captcha", "px-captcha|captcha.px-cdn.net|captcha.px-cloud.net"),
    ("AWS WAF", "bot_challenge", "window.gokuprops"),
    ("Kasada", "bot_challenge", "kpsdk.scriptstart|/ips.js?kp_uidz"),
    ("F5", "bot_challenge", 'window["bobcmn"]'),
    ("Fastly", "bot_challenge", "\"/_fs-ch-|'/_fs-ch-"),
    ("Vercel", "bot_challenge", "/.well-known/vercel/security/"),
    ("Azure Front Door", "bot_challenge", "/.azwaf/jsc/|/.azwaf/captcha"),
    ("Radware", "captcha", "validate.perfdrive.com|captcha.perfdrive.com"),
    ("Reblaze", "bot_challenge", "window.rbzns"),
    ("Sucuri", "bot_challenge", "sucuri_cloudproxy_js"),
    ("Sucuri", "access_denied", "sucuri.net/sucuri-firewall-block"),
    ("Bunny Shield", "bot_challenge", "/.bunny-shield/assets/"),
    ("DDoS-Guard", "bot_challenge", "/.well-known/ddos-guard/js-challenge"),
    ("Qrator", "bot_challenge", "/__qrator/qauth"),
    ("SiteGround", "captcha", "/.well-known/sgcaptcha"),
    ("Imunify360", "bot_challenge", "wsidchk"),
    ("Anubis", "bot_challenge", "anubis_challenge|/.within.website/x/cmd/anubis/"),
    ("SafeLine", "bot_challenge", "/.safeline/challenge/"),
    ("Alibaba Cloud", "bot_challenge", "acw_sc__v2|aliyun_waf_aa"),
    ("Alibaba Cloud", "captcha", "/_____tmd_____/punish"),
    ("Amazon", "captcha", "/errors/validatecaptcha"),
    ("Yandex", "captcha", 'action="/checkcaptcha'),
)
VENDOR_MARKUP = Lexicon(
    {reason: "|".join(marks for _, kind, marks in _VENDORS if kind == reason) for _, reason, _ in _VENDORS}
)

# Sensors stand on real pages too. They are a wall only where the page has nothing else.
_SCRIPTS = Lexicon(
    {
        "sensor": (
            "/_incapsula_resource|/tspd/|/cdn-cgi/challenge-platform/|.awswaf.com/|/__qrator/|/ips.js|"
            "/.well-known/ddos-guard/|check.ddos-guard.net|client.px-cloud.net|js.datadome.co"
        ),
        "captcha": "captcha|/turnstile/|arkoselabs|geetest",
        "tracker": SCRIPT_ADDRESSES,
    }
)
_CAPTCHA = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, .smart-captcha, altcha-widget, "
    "[data-sitekey], input[name*=captcha i]:not([type=hidden i]), iframe[src*=captcha i]"
)
_OTHER_FIELD = (
    "input:not([type=hidden i], [type=submit i], [type=button i], [name*=captcha i]), "
    "textarea:not([name*=captcha i]), select"
)
_CONTENT = "body :is([id], img, svg, canvas, iframe, video, object, embed, input, button), frameset"
_INTERACTIVE = "button, canvas, select, textarea, input:not([type=hidden i])"
_SETS_COOKIE = re.compile(r"document(?:\.cookie|\[.cookie.\])\s*+=(?!=)")
_COMPUTES_COOKIE = re.compile(
    r"""\.cookie\s*+=\s*+["'][\w-]++=["']\s*+\+\s*+(?!encode|escape|Date)[\w.]++\("""
)
_RELOADS = re.compile(
    r"location\.reload\s*+\(|history\.go\(0\)|location(?:\.\w++)?\s*+[=(]\s*+(?:\w++\.)?location\.(?:href|pathname)"
    r"\s*+(?:[;)}]|\+\s*+(?:\w++\.)?location\.search|$)",
    re.M,
)
_BUILDS_CONTENT = re.compile(r"innerHTML|createElement|insertAdjacent|\.render\(")
_MOST_WORDS = 60
_MOST_WORDS_BESIDE_A_SENSOR = 12
_MOST_LINKS = 4
_MOST_SCRIPTS = 8
_MOST_BYTES = 1024 * 1024
_CODE_READ = 20_000


def challenge_by_shape(survey: Survey) -> str | None:
    """The kind of check that an all but empty page is, or None."""
    if survey.text.words > _MOST_WORDS or len(survey.text.pages) > _MOST_LINKS:
        return None
    if (
        len(survey.tree.raw_html) > _MOST_BYTES
        or len(scripts := survey.tree.css("script[src]")) > _MOST_SCRIPTS
    ):
        return None
    kinds = [_SCRIPTS.find(folded(script.attrs.sget("src")[:500])) for script in scripts]
    if _is_lone_captcha(survey, kinds):
        return "captcha"
    return "bot_challenge" if _is_lone_sensor(survey, kinds) or _is_cookie_check(survey) else None


def _is_lone_captcha(survey: Survey, kinds: list[set[str]]) -> bool:
    """Beside another field, or a script that may add one, a captcha guards a form and not the page."""
    tree = survey.tree
    return all(kinds) and tree.css_first(_CAPTCHA) is not None and tree.css_first(_OTHER_FIELD) is None


def _is_lone_sensor(survey: Survey, kinds: list[set[str]]) -> bool:
    if not kinds or not all("sensor" in kind for kind in kinds):
        return False
    if survey.text.pages or survey.text.words > _MOST_WORDS_BESIDE_A_SENSOR:
        return False
    # A vendor adds its sensor to a page that redirects, too.
    redirects = survey.tree.css_first(META_REFRESH) or LITERAL_REDIRECT.search(_code(survey))
    return not redirects and survey.tree.css_first(_CONTENT) is None


def _is_cookie_check(survey: Survey) -> bool:
    """A script sets a cookie and asks for the page again. Without the cookie, a crawler would go in circles."""
    code = _code(survey)
    if not _SETS_COOKIE.search(code) or _BUILDS_CONTENT.search(code) or survey.tree.css_first(_INTERACTIVE):
        return False
    if redirect := LITERAL_REDIRECT.search(code):
        target = resolve(redirect["target"].replace("\\/", "/"), survey.url) or ""
        same_page = re.split("[?#]", target)[0] == re.split("[?#]", survey.url or "")[0]
        return same_page or _COMPUTES_COOKIE.search(code) is not None
    refresh = survey.tree.css_first(META_REFRESH)
    return bool(_RELOADS.search(code) or (refresh and refresh.attrs.sget("content").strip().isdecimal()))


def _code(survey: Survey) -> str:
    return "\n".join([code[:_CODE_READ] for code in survey.scripts.inline[:_MOST_SCRIPTS]])[:_CODE_READ]
