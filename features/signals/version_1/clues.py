"""Findings that join several parts of a survey. Each sums signs too rare for a model to weigh one by one."""

import math

from jsgate.features.signals.version_1 import vocabulary
from jsgate.features.signals.version_1.survey import Survey
from jsgate.features.signals.version_1.vocabulary import NAMES


def waiting_signs(page: Survey) -> float:
    """Signs in the markup that the page is not finished."""
    text, counts = page.text, page.containers.counts
    return (
        min(2, len(text.loading_places))
        + min(2, len(text.remarks))
        + min(2, text.mustaches / 2)
        + min(1, counts["skeleton"])
        + min(1, counts["bound"])
        + ("shell" in page.frameworks)
        + 2 * is_hollow(page)
    )


def fetching_signs(page: Survey) -> float:
    """Signs that content is loaded, each kind capped so that no one kind decides."""
    counts, does = page.scripts.counts, page.scripts.does
    return (
        min(3, counts["loader"] + counts["subject"] + counts["boilerplate"] + counts["data_library"])
        + min(2, does["fetch"] + does["include"])
        + min(2, does["markup"] / 4)
        + min(1, does["render"])
        + 2 * min(1, does["mount"] + counts["compiled"])
    )


def all_signs(page: Survey) -> float:
    return fetching_signs(page) + waiting_signs(page) + min(4, 2 * page.containers.expected)


def splash_signs(page: Survey) -> int:
    counts, notices = page.containers.counts, page.text.notices
    return (
        bool(counts["spinner"] or counts["skeleton"])
        + bool(notices["loading"])
        + bool(page.noscript.asks_for_js or notices["javascript"])
    )


def include_signs(page: Survey) -> int:
    """Signs that the header, menu or footer is put in by script."""
    counts, scripts = page.containers.counts, page.scripts
    return (
        counts["boilerplate"]
        + counts["sourced"]
        + scripts.counts["boilerplate"]
        + min(2, scripts.does["include"])
    )


def best_container(page: Survey, rank: int = 0) -> float:
    """The container's score, shifted so that 0 is no container at all."""
    scores = page.containers.scores
    return max(0, scores[rank] + 3) if rank < len(scores) else 0


def container_against_text(page: Survey) -> float:
    return math.exp(best_container(page) - 3) / (page.words + 10)


def container_against_main_text(page: Survey) -> float:
    return math.exp(best_container(page) - 3) / (page.main_words + 5)


def is_hollow(page: Survey) -> bool:
    """A shell between a header and a footer, however long those are."""
    counts = page.containers.counts
    return page.is_bare and bool(counts["main"] or counts["mount"])


def mount_is_filled(page: Survey) -> bool:
    if page.containers.counts["mount"]:
        return False
    names = (node.id or (tag if "-" in (tag := node.tag or "") else "") for node in page.outline.shallow[:40])
    return any(vocabulary.names_a_mount(vocabulary.tokens_of(name[:80])) for name in names if name)


def asks_to_sign_in(page: Survey) -> bool:
    """Its empty containers fill only after a visitor has signed in."""
    names = page.scripts.names | vocabulary.tokens_of(page.title)
    return "password" in page.outline.controls or not names.isdisjoint(NAMES["sign_in"])


def has_script_of_its_name(page: Survey) -> bool:
    """A page headed "Events" that loads `events.js`."""
    outline = page.outline
    heading = " ".join([page.title, *(outline.pieces[at][:50] for at in outline.headings[:2])])
    return bool(page.scripts.names) and not page.scripts.names.isdisjoint(vocabulary.tokens_of(heading))
