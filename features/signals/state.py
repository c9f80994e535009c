"""Text that a page carries as data: hydration state, JSON-LD and records in inline code."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jsgate.features.signals.text import estimate_words

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_BREAKS = bytes.maketrans(b'"{}[]<>\\', b"\n" * 8)
_NOT_PROSE = re.compile(r"[=;_/|]|\w-\w+ \w+-\w|\d \d")
_MOST_SHOWN = 20_000
_PHRASE_WORDS = 4
_LEAST_LETTERS = 150
_MOST_SCRIPTS = 4
_PLAIN_VALUE = re.compile(r"[\w/+.-]{1,80}", re.A)
_PLAIN_TAG = re.compile(r"[a-z][a-z\d-]{0,40}")
_STRING = re.compile(r""""((?:[^"\\\n]++|\\.)*+)"|'((?:[^'\\\n]++|\\.)*+)'|`([^`]*+)`""")


class EmbeddedText(NamedTuple):
    words: float
    script: LexborNode | None
    """The script that holds most of them."""


def embedded_text(scripts: list[tuple[LexborNode, str]], shown: str, read: int) -> EmbeddedText:
    """The prose that the longest scripts hold and the page does not show. `read` is in characters."""
    longest = sorted(scripts, key=lambda script: -len(script[1]))[:_MOST_SCRIPTS]
    found = []
    for node, source in longest:
        if len(source) >= _LEAST_LETTERS and read > 0:
            # A third of what is left is kept for the next script.
            part = source[: read if len(longest) == 1 else read * 2 // 3]
            read -= len(part)
            found.append(EmbeddedText(unseen_words([_strings(part)], shown, len(part)), node))
    most = max(found, key=lambda each: each.words, default=EmbeddedText(0, None))
    return EmbeddedText(sum(each.words for each in found), most.script if most.words else None)


def _strings(source: str) -> str:
    """Only the strings of handwritten code, whose comments would pass for prose. Dense data is kept whole."""
    if source.count("\n") < len(source) / 200:
        return source
    return "\n".join(map("".join, _STRING.findall(source)))


def unseen_words(blobs: Iterable[str], shown: str, read: int) -> float:
    """How many words of prose stand in the data's strings and not in the text that the page shows."""
    data = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), "\n".join([blob[:read] for blob in blobs])[:read])
    shown = shown[:_MOST_SHOWN]
    total = 0.0
    parts = data.encode("utf-8", "replace").translate(_BREAKS).decode().split("\n")
    for phrase in set(parts):
        # Most strings in data are keys and single words, which these two tests pass over quickly.
        if (" " not in phrase and phrase.isascii()) or len(phrase) < 2 * _PHRASE_WORDS:
            continue
        if (words := estimate_words(phrase)) >= _PHRASE_WORDS and _is_prose(phrase, words):
            total += words if phrase.strip()[1:30] not in shown else 0
    return total


def _is_prose(phrase: str, words: float) -> bool:
    """Class lists, style rules, paths and code have spaces too. Prose has at most one of their marks in 20 words."""
    return next(islice(_NOT_PROSE.finditer(phrase), int(words / 20), None), None) is None


def selector_of(node: LexborNode) -> str:
    """A CSS selector for this element alone: by its id or type if that is enough, or else by its place."""
    for name in ("id", "type"):
        if _PLAIN_VALUE.fullmatch(value := node.attrs.sget(name)):
            by_id = name == "id" and value.replace("-", "_").isidentifier() and value[0] != "-"
            selector = f"{node.tag}#{value}" if by_id else f'{node.tag}[{name}="{value}"]'
            if len(node.parser.css(selector)) == 1:
                return selector
    steps = []
    while node.tag not in ("head", "body") and (parent := node.parent) is not None and parent.is_element_node:
        place, before = 1, node.prev
        while before is not None:
            place, before = place + before.is_element_node, before.prev
        steps.append(f"{node.tag if _PLAIN_TAG.fullmatch(node.tag or '') else ''}:nth-child({place})")
        node = parent
    return " > ".join([top if (top := node.tag or "") in ("head", "body") else "*", *reversed(steps)])
