"""Bot checks that are known by their markup or their shape, whatever language they are in."""

import re
from typing import NamedTuple

from jsgate.features.html.phrases import Lexicon, folded
from jsgate.features.html.urls import resolve
from jsgate.features.outcomes.redirects import LITERAL_REDIRECT, META_REFRESH, meta_target
from jsgate.features.signals.outline import CONTROL, HEADING, IMAGE
from jsgate.features.signals.survey import Survey


class _Wall(NamedTuple):
    vendor: str
    reason: str
    marks: str
    """Parts of its source, in lower case. A real page may hold these too, in a script or an address."""
    element: str = ""
    """A selector for the part of the wall that a visitor sees or is sent on by. It holds one of the marks."""


# fmt: off
_WALLS = (
    _Wall("Cloudflare", "bot_challenge", "_cf_chl_opt|cf-browser-verification|/orchestrate/chl_page|/l/chk_jschl",
          ".cf-browser-verification, #challenge-form, #challenge-error-text, #challenge-stage"),
    _Wall("Cloudflare", "captcha", "/l/chk_captcha|__cf_chl_captcha_tk__", "form[action*=_captcha]"),
    _Wall("Cloudflare", "access_denied", "block_headline|cf-error-details-wrapper",
          "[data-translate=block_headline], #cf-error-details.cf-error-details-wrapper"),
    _Wall("Akamai", "bot_challenge", "/_sec/verify|sec-if-cpt-container|sec-cpt-if|var chlgeid|bm-verify=",
          "#sec-if-cpt-container, #sec-cpt-if, meta[content*='bm-verify=']"),
    _Wall("Imperva", "bot_challenge", "_resource?cwudnsai|_resource?swudnsai|reeseskipexpiration",
          "iframe[src*=wudnsai i]"),
    _Wall("Imperva", "captcha", "distil_r_captcha|distilidentificationblock",
          "meta[content*=distil_r_captcha], #distilIdentificationBlock"),
    _Wall("DataDome", "captcha", "captcha-delivery.com|captcha&#x2d;delivery.com",
          "iframe[src*=captcha-delivery], #cmsg"),
    _Wall("HUMAN", "captcha", "px-captcha|captcha.px-cdn.net|captcha.px-cloud.net", "#px-captcha"),
    _Wall("AWS WAF", "bot_challenge", "window.gokuprops", "#challenge-container, #captcha-container"),
    _Wall("Kasada", "bot_challenge", "kpsdk.scriptstart|/ips.js?kp_uidz"),
    _Wall("Vercel", "bot_challenge", "/.well-known/vercel/security/"),
    _Wall("Azure Front Door", "bot_challenge", "/.azwaf/jsc/|/.azwaf/captcha"),
    _Wall("Radware", "captcha", "captcha.perfdrive.com"),
    _Wall("Reblaze", "bot_challenge", "window.rbzns"),
    _Wall("Sucuri", "bot_challenge", "sucuri_cloudproxy_js"),
    _Wall("Sucuri", "access_denied", "sucuri.net/sucuri-firewall-block"),
    _Wall("Bunny Shield", "bot_challenge", "/.bunny-shield/assets/", "iframe[src*='.bunny-shield']"),
    _Wall("DDoS-Guard", "bot_challenge", "/.well-known/ddos-guard/js-challenge"),
    _Wall("Qrator", "bot_challenge", "/__qrator/qauth"),
    _Wall("SiteGround", "captcha", "/.well-known/sgcaptcha", "meta[content*=sgcaptcha]"),
    _Wall("Imunify360", "bot_challenge", "wsidchk", "input[name=wsidchk]"),
    _Wall("Anubis", "bot_challenge", "anubis_challenge|/.within.website/x/cmd/anubis/",
          "#anubis_challenge, img[src*='/cmd/anubis/']"),
    _Wall("SafeLine", "bot_challenge", "/.safeline/challenge/"),
    _Wall("Alibaba Cloud", "bot_challenge", "acw_sc__v2|aliyun_waf_aa", "meta[name=aliyun_waf_aa]"),
    _Wall("Alibaba Cloud", "captcha", "/_____tmd_____/punish"),
    _Wall("Amazon", "captcha", "/errors/validatecaptcha", "form[action*=validatecaptcha i]"),
    _Wall("Yandex", "captcha", "/checkcaptcha", "form[action^='/checkcaptcha']"),
)
# fmt: on
# Vendors put their sensors on every page of a site, so one makes a wall only of a page with nothing else.
_SENSORS = (
    "/_incapsula_resource|/tspd/|/cdn-cgi/challenge-platform/|.awswaf.com/|/__qrator/|/ips.js|"
    "/.well-known/ddos-guard/|check.ddos-guard.net|client.px-cloud.net|js.datadome.co|/_sec/cp_challenge/|"
    '/_fs-ch-|.perfdrive.com|window["bobcmn"]'
)
_BY_NAME = {f"{wall.vendor} {wall.reason}": wall for wall in _WALLS}
_MARKS = Lexicon(
    {name: wall.marks for name, wall in _BY_NAME.items()}
    | {"sensor": _SENSORS, "captcha": "captcha|/turnstile/|arkoselabs|geetest"}
)
_CHECK_WORDS = Lexicon(
    {
        "check": (
            "captcha|robot| bot | bots|human|verif|vérif|browser|navigateur|navegador|block|bloqu|denied|security|"
            "sécurité|sicherheit|seguridad|segurança|sicurezza|prüf|firewall|ddos|automat|javascript|enable js|"
            "ray id|incident id|reference id|support id|ip address|your ip|cloudflare|робот|браузер|провер|"
            "验证|驗證|浏览器|ロボット|ブラウザ|로봇|브라우저"
        )
    }
)
# An invisible captcha asks nothing of the visitor, and its script adds a frame to every page that loads it.
_CAPTCHA = (
    ":is(.g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, .smart-captcha, altcha-widget, [data-sitekey], "
    "input[name*=captcha i], iframe[src*=captcha i]):not([type=hidden i], [data-size=invisible], [src*=invisible], "
    "[src*=aframe])"
)
_OTHER_FIELD = (
    "input:not([type=hidden i], [type=submit i], [type=button i], [name*=captcha i]), "
    "textarea:not([name*=captcha i]), select"
)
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
_MOST_WORDS_OF_A_BLANK = 3
_MOST_WORDS_OF_A_NOTICE = 12
_WORDS_FOR_A_MENTION = 40
_MOST_LINKS = 4
_MOST_SCRIPTS = 8
_MOST_BYTES = 1024 * 1024
_CODE_READ = 20_000
_MARKUP_READ = 40_000


def vendor_reasons(survey: Survey) -> set[str]:
    """The kinds of wall that a short page is by a vendor's marks. Beside content, a mark counts for nothing."""
    markup, few_links = survey.tree.raw_html, has_few_links(survey)
    if not (few_links or is_about_a_check(survey)):
        return set()
    # A wall may carry large fonts and images inline, with its script after them.
    if len(markup) > 2 * _MARKUP_READ:
        markup = markup[:_MARKUP_READ] + markup[-_MARKUP_READ:]
    marks = _MARKS.find(markup.lower())
    walls = [_BY_NAME[name] for name in marks if name in _BY_NAME]
    if not walls:
        return {"bot_challenge"} if "sensor" in marks and _holds_only_a_sensor(survey) else set()
    if not (_is_blank(survey) or (few_links and is_about_a_check(survey))):
        walls = [wall for wall in walls if wall.element and survey.tree.css_first(wall.element)]
    return {wall.reason for wall in walls}


def has_few_links(survey: Survey) -> bool:
    """Whether the page hardly links to its own site, as is true of a wall."""
    return survey.own_links <= _MOST_LINKS


def is_about_a_check(survey: Survey) -> bool:
    """Whether the page keeps speaking of robots, browsers and security, as a wall does."""
    mentions = _CHECK_WORDS.count(folded(f"{survey.title} {survey.text.whole}"))["check"]
    return mentions >= max(2, survey.text.words / _WORDS_FOR_A_MENTION)


def challenge_by_shape(survey: Survey) -> str | None:
    """The kind of check that an all but empty page is, or None."""
    if survey.text.words > _MOST_WORDS or len(survey.text.pages) > _MOST_LINKS:
        return None
    if len(survey.tree.raw_html) > _MOST_BYTES or len(survey.scripts.files) > _MOST_SCRIPTS:
        return None
    if _is_lone_captcha(survey):
        return "captcha"
    return "bot_challenge" if _is_cookie_check(survey) else None


def _is_blank(survey: Survey) -> bool:
    """Whether the page shows at most a request to wait, and is neither an app nor a redirect."""
    text, kinds = survey.text, survey.outline.kinds
    waits = text.words <= _MOST_WORDS_OF_A_NOTICE and any(text.notices.values())
    if not waits and (
        text.words > _MOST_WORDS_OF_A_BLANK or any(map(kinds.count, (HEADING, IMAGE, CONTROL)))
    ):
        return False
    if text.pages or survey.has_copy or survey.containers.counts["mount"] or _loads_other_scripts(survey):
        return False
    redirects = meta_target(survey) or LITERAL_REDIRECT.search(_code(survey))
    return not redirects and survey.tree.css_first("frameset") is None


def _holds_only_a_sensor(survey: Survey) -> bool:
    """Whether the page is blank, and has no element with an id and no inline markup with which to fill itself."""
    return _is_blank(survey) and not (survey.scripts.does["markup"] or survey.tree.css_first("body [id]"))


def _loads_other_scripts(survey: Survey) -> bool:
    """Whether a script file is neither a vendor's nor a tracker, and so may bring content."""
    return not all(
        "tracker" in file.traits or _MARKS.find(folded(file.address)) for file in survey.scripts.files
    )


def _is_lone_captcha(survey: Survey) -> bool:
    """Whether a captcha is all there is. Beside another field, or a script that may add one, it guards a form."""
    tree = survey.tree
    return (
        not _loads_other_scripts(survey)
        and bool(tree.css_first(_CAPTCHA))
        and not tree.css_first(_OTHER_FIELD)
    )


def _is_cookie_check(survey: Survey) -> bool:
    """Whether a script sets a cookie and asks for the page again, which would send a crawler in circles."""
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
