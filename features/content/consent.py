"""The names and phrases by which a consent banner is known."""

import re

_VENDORS = (
    "onetrust", "optanon", "ot-sdk", "cookiebot", "usercentrics", "didomi", "qc-cmp", "truste[-_]",
    "trustarc",
    "sp_message", "osano-cm", "iubenda-cs", "cmplz", "cmpbox", "cmpwrapper", "cky-", "cookieyes", "borlabs",
    "termly", "klaro", "axeptio", "tarteaucitron", "cookiefirst", "cookiescript", "cookiehub", "cc-window",
    "cc-main", "cc--main", "cc_banner", "cc_div", "fc-consent", "termsfeed-com", "freeprivacypolicy-com",
)  # fmt: skip
_TOPICS = "cookies?|consent|gdpr|ccpa"
_WIDGETS = (
    "banner|bar|box|consent|notice|notification|law|pop-?up|modal|dialog|alert|warning|message|overlay|"
    "manager|preferences|settings|disclaimer"
)
_BANNER_NAME = re.compile(rf"(?:\b|_|cybot)(?:{'|'.join(_VENDORS)})|(?:{_TOPICS})[-_ ]{{0,2}}(?:{_WIDGETS})")
_COOKIE_TALK = re.compile(r"cookie|кук[иі]|çerez|ciastecz|eväste|kakor|sütik|クッキー|쿠키")
_ACCEPT_BUTTON = re.compile(
    r"\W*(?:(?:i |j['’]|alles? |tout )?(?:ac+e[pt]t|aceit|akzept|akcept|agree|allow|zustimm|understand)"
    r"|got it|ok(?:ay)?\b|einverstanden|verstanden|akkoord|godkänn|hyväksy|kabul|elfogad|zgadzam|souhlas"
    r"|приня|соглас|同意|接受|동의)",
    re.I,
)

MAX_UNNAMED_BANNER_CHARS = 800
"""Past this, an element that speaks of cookies and holds an accept button is the page around a banner."""
# A text is asked about once for each element around it, so only its start is read.
_BUTTON_CHARS = 60


def names_banner(name: str) -> bool:
    """Whether this `id`, `class` or `aria-label` is a banner's."""
    return bool(_BANNER_NAME.search(name.lower()))


def speaks_of_cookies(text: str) -> bool:
    return bool(_COOKIE_TALK.search(text[:MAX_UNNAMED_BANNER_CHARS].lower()))


def says_accept(text: str) -> bool:
    return bool(_ACCEPT_BUTTON.match(text, 0, _BUTTON_CHARS))
