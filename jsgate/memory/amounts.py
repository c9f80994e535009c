"""The size of a page or of a gain, and what a gain means to a page."""

from typing import NamedTuple

from jsgate.features.content.diff import LabelRule

_RULE = LabelRule()
# One link that no other page gives may be the only way to part of a site, so it must not count as slight.
_OWN_LINKS = 2
SLIGHT = 0.5
"""A gain that reaches less far than this counts as none, as it does for the label."""


class Amount(NamedTuple):
    """How much a page holds, or how much a render added."""

    words: float = 0
    main_words: float = 0
    links: float = 0


def reach_on(page: Amount, gain: Amount) -> float:
    """A gain as a multiple of what the label asks for on a page of this size: from 1 up, it needs a browser.

    It is `LabelRule.reach` without the cost of a `Diff`, since a decision asks this of a dozen gains.
    """
    words, main_words, links = gain
    if not (words or links):
        return 0
    text_gain = words and words / (page.words + words)
    link_gain = links and links / (page.links + links)
    main_gain = main_words and main_words / (page.main_words + main_words)
    return max(
        min(text_gain / _RULE.text_gain, words / _RULE.new_words),
        min(text_gain / _RULE.shell_gain, words / _RULE.shell_words),
        min(link_gain / _RULE.link_gain, links / _RULE.new_links),
        min(main_gain / _RULE.main_gain, main_words / _RULE.main_words),
    )


def own_reach(gain: Amount) -> float:
    """How far a gain that no other page gives reaches, however much the page already holds."""
    return max(gain.words / _RULE.new_words, gain.links / _OWN_LINKS)
