"""Text that a page carries as data: hydration state and JSON-LD."""

import re
from collections.abc import Iterable

from jsgate.features.signals.text import estimate_words

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_BREAKS = bytes.maketrans(b'"{}[]<>\\', b"\n" * 8)
# Class lists, style rules, paths and code also have spaces in them.
_NOT_PROSE = re.compile(r"[=;_/|]|\w-\w+ \w+-\w|\d \d")
_MOST_SHOWN = 20_000
_PHRASE_WORDS = 4


def unseen_words(blobs: Iterable[str], shown: str, read: int) -> float:
    """How many words of prose stand in the data's strings and not in the text that the page shows."""
    data = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), "\n".join([blob[:read] for blob in blobs])[:read])
    shown = shown[:_MOST_SHOWN]
    total = 0.0
    for phrase in set(data.encode("utf-8", "replace").translate(_BREAKS).decode().split("\n")):
        if len(phrase) < 2 * _PHRASE_WORDS or (" " not in phrase and phrase.isascii()):
            continue
        words = estimate_words(phrase)
        if (
            words >= _PHRASE_WORDS
            and len(_NOT_PROSE.findall(phrase)) <= words / 20
            and phrase.strip()[1:30] not in shown
        ):
            total += words
    return total
