"""Pages that stand in the way of the one that was asked for. They are reported, never bypassed.

A bot check or a refusal has at most 350 words and 25 links. It is known by a vendor's markup or by its shape
(`challenges`), or by a title or phrase from the tables here. Past 120 words a phrase counts only if the title has it
too, or if it is in the heading and the page keeps speaking of a check. A page that has content is never a wall,
whatever it mentions and whichever vendor's scripts it loads. `consent_walls` has the walls that ask for consent.
"""

import re

from jsgate.features.html.phrases import Lexicon, folded
from jsgate.features.outcomes.challenges import (
    challenge_by_shape,
    has_few_links,
    is_about_a_check,
    vendor_reasons,
)
from jsgate.features.outcomes.consent_walls import WALL_NAME, WAY_BACK, is_consent_wall
from jsgate.features.signals.survey import Survey

REASONS = ("bot_challenge", "captcha", "access_denied", "consent_wall")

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
            "solve this captcha|think that you are a bot|"
            "enter the characters you see|unusual traffic|human verification|kein roboter|pas un robot|"
            "no eres un robot|вы не робот|人机验证|安全验证|ロボットではない"
        ),
        "access_denied": (
            "access denied|access is denied|403 forbidden|403 - forbidden|error 403|401 unauthorized|"
            "401 authorization required|don't have permission to access|do not have permission to access|"
            "you do not have access to|you have been blocked|access to this page has been denied|request blocked|"
            "request was blocked|request has been blocked|requested url was rejected|ip address has been blocked|"
            "access to this site has been limited|too many requests|you are being rate limited|"
            "similar to an automated request|detected unauthorized activity|blocked by network security|"
            "request is blocked|"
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
    "challenge validation": "bot_challenge",
    "azure waf": "bot_challenge",
    "bot verification": "captcha",
    "radware bot manager captcha": "captcha",
    "radware captcha page": "captcha",
    "attention required! | cloudflare": "captcha",
    "robot check": "captcha",
    "captcha": "captcha",
    "forbidden": "access_denied",
    "request rejected": "access_denied",
}
# These words in a title or heading mark an article about an error, and not the error itself.
_ABOUT = frozenset({"how", "what", "why", "fix", "fixing", "guide", "explained"})
_MOST_WORDS = 350
_MOST_LINKS = 25
# One phrase in the body is enough only when the page says little else.
_MOST_WORDS_FOR_A_PHRASE = 120
_MOST_LINKS_FOR_A_PHRASE = 10
_LONGEST_TITLE = 70
_CAPTCHA_ADDRESS = re.compile(r"captcha|/sorry/|//validate\.perfdrive\.com/|/_____tmd_____/")
_CHALLENGE_ADDRESS = re.compile(r"[/_.-](?:challenge|bot-?check|antibot|are-?you-?human)(?:[/_.-]|$)")
_CONSENT_ADDRESS = re.compile(r"[/_.-](?:consent|zustimmung)(?:[/_.-]|$)")
_AT_THE_ROOT = re.compile(r"(?:https?://[^/]*)?(?:/\.well-known/.*|/[a-z_]*captcha(?:\.\w+)?/?)")


def wall_reason(survey: Survey) -> str | None:
    """The kind of wall that the page is, or None."""
    is_short = survey.text.words <= _MOST_WORDS and len(survey.text.pages) <= _MOST_LINKS
    is_app = _is_an_app(survey)
    if is_short and (reason := _by_markup_or_wording(survey, is_app)):
        return reason
    if is_consent_wall(survey, is_app=is_app):
        return "consent_wall"
    return None if is_app else challenge_by_shape(survey)


def wall_at(target: str) -> str | None:
    """The kind of wall that a page's redirect leads to, by its address.

    The query of a wall's address holds the page to return to. That of an article about captchas does not.
    """
    address, _, query = target[:4000].lower().partition("?")
    has_way_back = WAY_BACK.search(query) is not None
    if _CAPTCHA_ADDRESS.search(address) and (has_way_back or _AT_THE_ROOT.fullmatch(address)):
        return "captcha"
    if has_way_back and _CHALLENGE_ADDRESS.search(address):
        return "bot_challenge"
    return (
        "consent_wall"
        if has_way_back and (_CONSENT_ADDRESS.search(address) or WALL_NAME.search(address))
        else None
    )


def _by_markup_or_wording(survey: Survey, is_app: bool) -> str | None:
    text, title = survey.text, survey.title.lower()
    found = set() if is_app else vendor_reasons(survey)
    said = _SAYINGS.find(folded(" ".join(f"{text.whole} {survey.noscript.text[:1000]}".split())))
    titled = _SAYINGS.find(folded(title)) if len(title) < _LONGEST_TITLE else set()
    by_title = _TITLES.get(title.rstrip(".…"))
    if not (found or by_title or titled or said - {"privacy"}):
        return None
    is_brief = text.words <= _MOST_WORDS_FOR_A_PHRASE
    # A wordy wall still keeps speaking of the check, and has few links into the site.
    explains = has_few_links(survey) and is_about_a_check(survey)
    if is_brief and len(text.pages) <= _MOST_LINKS_FOR_A_PHRASE:
        # A form that asks for more than a captcha, or an app with an error view in its markup, is a real page.
        found |= titled if survey.outline.inputs > 2 or is_app else titled | said
    else:
        heading = "".join([survey.outline.pieces[at] for at in survey.outline.titles[:1]]).lower()
        if _ABOUT.isdisjoint(f"{title} {heading}".split()):
            found |= said & (titled | _SAYINGS.find(folded(heading)) if explains else titled)
    if by_title and (is_brief or explains):
        # Cloudflare gives its captcha and its refusal the same title.
        return "access_denied" if "access_denied" in found else by_title
    if "privacy" not in said:
        found.discard("consent_wall")
    return next((reason for reason in REASONS if reason in found), None)


def _is_an_app(survey: Survey) -> bool:
    return bool(
        survey.containers.counts["mount"] and (survey.scripts.counts["bundle"] or survey.looks_like_shell)
    )
