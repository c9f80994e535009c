"""Pages that stand in the way of the one that was asked for. They are reported, never bypassed.

A wall is a short page. A long one that mentions a captcha, or carries a vendor's passive beacon
(`/cdn-cgi/challenge-platform/scripts/`, `_Incapsula_Resource?SWJIYLWA`, DataDome's `tags.js`), is real.
"""

from jsgate.features.html.phrases import Lexicon, folded
from jsgate.features.signals.survey import Survey

REASONS = ("bot_challenge", "captcha", "access_denied", "consent_wall")

# Markup that vendors put only on the wall itself.
_MARKUP = Lexicon(
    {
        "bot_challenge": (
            "_cf_chl_opt|cf-browser-verification|/orchestrate/chl_page|_incapsula_resource?cwudnsai|/_sec/verify|"
            'sec-if-cpt-container|window["bobcmn"]|window.gokuprops|'
            "/.well-known/ddos-guard/js-challenge|sucuri_cloudproxy_js|anubis_challenge|kpsdk.scriptstart"
        ),
        "captcha": (
            "captcha-delivery.com|captcha&#x2d;delivery.com|px-captcha|/.well-known/sgcaptcha|"
            "/errors/validatecaptcha|/_____tmd_____/punish|validate.perfdrive.com"
        ),
        "access_denied": 'cf-error-details" class="cf-error-details-wrapper|data-translate="block_headline"',
        "consent_wall": 'action="https://consent.',
    }
)
_SAYINGS = Lexicon(
    {
        "bot_challenge": (
            "checking your browser|checking if the site connection is secure|needs to review the security of your|"
            "enable javascript and cookies to continue|requires js enabled and cookies|verifying your browser|"
            "performing security verification|ddos protection by|security checkpoint|making sure you're not a bot|"
            "request is being verified|pardon our interruption|incapsula incident id|checking the site connection|"
            "проверка браузера|проверяем ваш браузер"
        ),
        "captcha": (
            "verify you are human|verify you are a human|verify that you are human|verify you're human|"
            "verifying you are human|confirm you are a human|confirm you are human|prove you are human|"
            "prove your humanity|are you a robot|are you a human|you are not a robot|you're not a robot|"
            "you’re not a robot|complete the security check|complete the captcha|solve the captcha|press & hold|"
            "enter the characters you see|unusual traffic|human verification|kein roboter|pas un robot|"
            "no eres un robot|вы не робот|人机验证|安全验证|ロボットではない"
        ),
        "access_denied": (
            "access denied|access is denied|403 forbidden|403 - forbidden|error 403|401 unauthorized|"
            "401 authorization required|don't have permission to access|do not have permission to access|"
            "you do not have access to|you have been blocked|access to this page has been denied|request blocked|"
            "request was blocked|request has been blocked|requested url was rejected|ip address has been blocked|"
            "access to this site has been limited|too many requests|you are being rate limited|"
            "similar to an automated request|"
            "not available in your country|not available in your region|unavailable in your location|"
            "not available in your location|available to your current location|not accessible in your|"
            "unavailable for legal reasons|unavailable in most european|zugriff verweigert|accès refusé|"
            "acceso denegado|acesso negado|accesso negato|доступ запрещ|访问被拒绝|拒绝访问|アクセスが拒否"
        ),
        "consent_wall": (
            "before you continue|bevor sie fortfahren|bevor du fortfährst|avant de continuer|antes de continuar|"
            "prima di continuare|voordat je doorgaat|accept cookies to continue|must accept cookies|"
            "consent to continue|accept to continue|agree to continue|weiter mit werbung|mit werbung lesen|"
            "accepter et continuer|cookiewall|cookie wall"
        ),
        "privacy": "cookie|consent|privacy|tracking|datenschutz|données|datos|dati",
    }
)
_TITLES = {
    "just a moment": "bot_challenge",
    "one moment, please": "bot_challenge",
    "client challenge": "bot_challenge",
    "ddos-guard": "bot_challenge",
    "attention required! | cloudflare": "captcha",
    "robot check": "captcha",
    "captcha": "captcha",
    "forbidden": "access_denied",
    "request rejected": "access_denied",
}
# An article about an error has it in its title too.
_ABOUT = frozenset({"how", "what", "why", "fix", "fixing", "guide", "explained"})
_MOST_WORDS = 350
_MOST_LINKS = 25
# One phrase in the body is enough only when the page says little else.
_MOST_WORDS_FOR_A_PHRASE = 120
_MOST_LINKS_FOR_A_PHRASE = 10


def wall_reason(survey: Survey) -> str | None:
    """The kind of wall that the page is, or None."""
    text = survey.text
    if text.words > _MOST_WORDS or len(text.pages) > _MOST_LINKS:
        return None
    if reason := _TITLES.get(survey.title.lower().rstrip(".…")):
        return reason if text.words <= _MOST_WORDS_FOR_A_PHRASE else None
    found = set() if _is_an_app(survey) else _MARKUP.find(survey.tree.raw_html[:40_000].lower())
    said = _SAYINGS.find(folded(" ".join(f"{text.main} {survey.noscript.text[:1000]}".split())))
    titled = _SAYINGS.find(folded(survey.title)) if len(survey.title) < 70 else set()
    if text.words <= _MOST_WORDS_FOR_A_PHRASE and len(text.pages) <= _MOST_LINKS_FOR_A_PHRASE:
        # A form that asks for more than a captcha, or an app with an error view in its markup, is a real page.
        found |= titled if len(survey.outline.controls) > 2 or _is_an_app(survey) else titled | said
    else:
        found |= titled & said if _ABOUT.isdisjoint(survey.title.lower().split()) else set()
    if "privacy" not in said:
        found.discard("consent_wall")
    return next((reason for reason in REASONS if reason in found), None)


def _is_an_app(survey: Survey) -> bool:
    return bool(
        survey.containers.counts["mount"] and (survey.scripts.counts["bundle"] or survey.looks_like_shell)
    )
