"""The benchmark's own measure of a page's words and links, which shares no code with jsgate's.

Every word in the body counts, with figures, menus, banners and dialogs. A word is in another copy of the page
if that has one of the three runs of three words in which it stands. So a word that is merely common is not
found, and text that script only splits or wraps is not new.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
"""Each letter of Thai, Japanese or Chinese is a word."""

Run = tuple[str, ...]
"""Three words in a row."""
Word = tuple[str, ...]
"""A word with the two on each side of it."""


def parse(html: str) -> LexborHTMLParser:
    tree = LexborHTMLParser(re.sub(r"<template(?=\s+shadowrootmode)", "<div", html))
    tree.strip_tags(["script", "style", "noscript", "template", "iframe"])
    return tree


def text_of(html: str) -> str:
    body = parse(html).body
    return body.text(separator=" ") if body else ""


def words_of(html: str) -> list[Word]:
    padded = ["", "", *WORD.findall(text_of(html).casefold()), "", ""]
    return list(zip(*(padded[start:] for start in range(5)), strict=False))


def runs_of(words: Iterable[Word]) -> set[Run]:
    return {word[1:4] for word in words}


def lacking(words: Iterable[Word], runs: set[Run]) -> list[Word]:
    """Those of `words` that a copy with these runs does not have."""
    return [word for word in words if not (word[1:4] in runs or word[:3] in runs or word[2:] in runs)]


def links_of(html: str, url: str) -> set[str]:
    tree, links = parse(html), set()
    base = tree.css_first("base[href]")
    for anchor in tree.css("a[href]"):
        with suppress(ValueError):
            link = urljoin(
                urljoin(url, base.attrs.sget("href") if base else ""), anchor.attrs.sget("href").strip()
            )
            address, fragment = urldefrag(link)
            links.add(link if fragment.startswith(("/", "!")) else address)
    return {link for link in links if link.startswith(("http:", "https:"))}
