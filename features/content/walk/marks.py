"""What an element's attributes say about it: that it is hidden, or named like a part of the site."""

import re
from functools import lru_cache

from ahocorasick_rs import AhoCorasick

from jsgate.features.content.walk import boxes
from jsgate.features.content.walk.boxes import MAX_NAME_CHARS, Attributes

_VENDORS = (
    "onetrust", "optanon", "ot-sdk", "cookiebot", "usercentrics", "didomi", "qc-cmp", "truste-", "truste_",
    "trustarc", "sp_message", "osano-cm", "iubenda-cs", "cmplz", "cmpbox", "cmpwrapper", "cky-", "cookieyes",
    "borlabs", "termly", "klaro", "axeptio", "tarteaucitron", "cookiefirst", "cookiescript", "cookiehub",
    "cc-window", "cc-main", "cc--main", "cc_banner", "cc_div", "fc-consent", "termsfeed-com",
    "freeprivacypolicy-com",
)  # fmt: skip
_TOPICS = ("cookie", "consent", "gdpr", "ccpa")
_WIDGETS = (
    "banner|bar|box|consent|notice|notification|law|pop-?up|modal|dialog|alert|warning|message|overlay|"
    "manager|preferences|settings|disclaimer"
)
_CONSENT = re.compile(
    rf"(?:\b|_|cybot)(?:{'|'.join(_VENDORS)})|(?:{'|'.join(_TOPICS)})s?[-_ ]{{0,2}}(?:{_WIDGETS})"
)
_NEVER_CONTENT = (
    "breadcrumb", "breadcrumbs", "navbar", "topbar", "skip link", "skip to", "skip nav", "jump link",
    "site footer", "page footer", "global footer", "main footer", "share button", "share buttons", "share bar",
    "share links", "share icons", "sharing buttons", "sharedaddy", "advert", "advertisement", "editsection",
    "lineno", "linenos", "line numbers wrapper", "lnt", "printfooter",
)  # fmt: skip
# These words can name content too, such as a restaurant's menu, so they count only on an element full of links.
_CONTENT_UNLESS_LINKS = (
    "nav", "navigation", "menu", "sidebar", "sphinxsidebar", "toc", "footer", "masthead", "related",
    "share", "social", "pagination", "pager", "toolbar", "dropdown",
)  # fmt: skip
_PATTERNS = {
    boxes.NAMED_DIALOG: re.compile("^modal$"),
    boxes.NEVER_CONTENT: re.compile(rf"\b(?:{'|'.join(_NEVER_CONTENT)}|^footer$)\b"),
    # `header` counts only at the start of a name, because a `card-header` or the like holds an item's title.
    boxes.CONTENT_UNLESS_LINKS: re.compile(
        rf"\b(?:{'|'.join(_CONTENT_UNLESS_LINKS)}|^(?:site |main )?header)\b"
    ),
    boxes.NAMED_TABS: re.compile(r"\btab(?:s|bed|list|bar|nav)?\b"),
    # Doxygen gives each line of a listing a `div`, and uses no `pre`.
    boxes.NAMED_LISTING: re.compile("^fragment$"),
}
_HIDING_CLASSES = ("hidden", "d-none", "tw-hidden")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_SHOWN_ON_WIDE_SCREENS = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:tw-)?(?:block|flex|grid|inline|table|contents)")
_FIRST_WORDS = (name.split()[0] for name in (*_NEVER_CONTENT, *_CONTENT_UNLESS_LINKS))
# Most class names hold none of these words. One search for them all is much quicker than trying the patterns.
_ANY_WORD = AhoCorasick(
    {*_VENDORS, *_TOPICS, *_HIDING_CLASSES, *_FIRST_WORDS, "header", "modal", "tab", "fragment"}
)
_WORD_BREAK = re.compile(r"[-_]+|(?<=[a-z])(?=[A-Z])")
# A utility class such as `top-[--header-height]`, or a state such as `has-sidebar`, does not say what an element is.
_UTILITY_OR_STATE = re.compile(r"[\[:(]|^(?:has|with|no|tag|category)-")

MARKING_ATTRIBUTES = frozenset({"id", "aria-label", "hidden", "aria-hidden", "style"})
"""The attributes that `marks_of_attributes` reads."""


def marks_of_attributes(tag: str, attrs: Attributes) -> int:
    """The marks that an element gets from its attributes other than `class`."""
    marks = 0
    if name := attrs.get("id"):
        # The id of a section is made from its title, which may be anything.
        marks = marks_of_class(name[:MAX_NAME_CHARS]) & (
            boxes.NAMED_CONSENT if tag == "section" else ~boxes.HIDDEN
        )
    if (label := attrs.get("aria-label")) and tag not in ("a", "button"):
        marks |= marks_of_class(label[:MAX_NAME_CHARS]) & boxes.NAMED_CONSENT
    style = attrs.get("style")
    if "hidden" in attrs or attrs.get("aria-hidden") == "true" or (style and _HIDING_STYLE.search(style)):
        marks |= boxes.HIDDEN
    return marks


@lru_cache(maxsize=4096)
def marks_of_class(names: str) -> int:
    if not _ANY_WORD.find_matches_as_indexes(lowered := names.lower()):
        return 0
    marks = 0
    for name in names.split():
        marks |= _marks_of_name(name)
    if marks & boxes.HIDDEN and _SHOWN_ON_WIDE_SCREENS.search(names):
        marks ^= boxes.HIDDEN
    # A banner's name may be several words, as in "cookie notice".
    if ("cookie" in lowered or "consent" in lowered) and _CONSENT.search(lowered):
        marks |= boxes.NAMED_CONSENT
    return marks


@lru_cache(maxsize=4096)
def _marks_of_name(name: str) -> int:
    if not _ANY_WORD.find_matches_as_indexes(lowered := name.lower()) or _UTILITY_OR_STATE.search(name):
        return 0
    if name in _HIDING_CLASSES:
        return boxes.HIDDEN
    words = _WORD_BREAK.sub(" ", name).lower()
    marks = sum(mark for mark, pattern in _PATTERNS.items() if pattern.search(words))
    return marks | (boxes.NAMED_CONSENT if _CONSENT.search(lowered) else 0)
