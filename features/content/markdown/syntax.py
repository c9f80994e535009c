"""Escapes text, code and addresses, so that nothing which a page says can act as Markdown or HTML."""

import re
from urllib.parse import quote

# An underscore after a letter needs no escape: it could only close emphasis, and we never open any with `_`.
_SPECIAL = re.compile(r"[\\`*\[\]<~_&](?:(?<![_&])|(?<=_)(?<![^\W_]_)|(?<=&)(?=#?\w+;))")
_STARTS_BLOCK = re.compile(r"[#>=|:]|[-+](?![^-\s|:])|\d{1,9}(?=[.)](?:\s|$))")
_GUARD = "\0"
"""Marks a place that `finish` has to look at. The parser leaves no such character in a page."""
_BARE_URL = re.compile(r"(?:://|www\.)[^\s\0]*+\0?", re.I)
_PLAIN_ADDRESS = re.compile(r"[\w:/.?=&%#~+,@-]*+", re.A)
_UNSAFE_IN_ADDRESS = re.compile(r"[\x00-\x20\x7f<>\\`|\"\s]")
_PAIRED_BRACKETS = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_BACKTICKS = re.compile(r"`+")
_NEW_LINE = re.compile(r"\r\n?")


def escape(text: str, *, before_markup: bool = False) -> str:
    """Escapes a piece of text. The line that it becomes part of must then go through `finish`."""
    text = text.replace("\n", " ")
    if _SPECIAL.search(text):
        text = _SPECIAL.sub(r"\\\g<0>", text).replace("\\<", f"{_GUARD}\\<")
    return f"{text[:-1]}\\!" if before_markup and text.endswith("!") else text


def finish(line: str) -> str:
    """Removes a line's guards, and leaves a space where the text before one would otherwise undo an escape.

    A backtick just before a code span would lengthen its fence. GitHub reads a bare address up to the next space
    or `<`, so the address would take in the fence, or the backslash that escapes the `<`.
    """
    if _GUARD not in line:
        return line
    line = _BARE_URL.sub(lambda url: url[0].replace(_GUARD, " "), line.replace(f"`{_GUARD}`", "` `"))
    return line.replace(_GUARD, "")


def escape_start(line: str) -> str:
    """Keeps a line of a paragraph from starting a heading, a list, a quote or a table."""
    if not (start := _STARTS_BLOCK.match(line)):
        return line
    at = start.end() if start[0].isdigit() else 0
    return f"{line[:at]}\\{line[at:]}"


def address(url: str) -> str:
    """Escapes a URL for use between the round brackets of a link."""
    if _PLAIN_ADDRESS.fullmatch(url):
        return url
    url = _UNSAFE_IN_ADDRESS.sub(lambda unsafe: quote(unsafe[0]), url)
    if not _PAIRED_BRACKETS.fullmatch(url):
        url = url.replace("(", "%28").replace(")", "%29")
    return _ENTITY.sub(r"\\&", url) if ";" in url else url


def code_span(code: str) -> str:
    fence, pad = _fence(code, 1), " " if "`" in code else ""
    return f"{_GUARD}{fence}{pad}{code}{pad}{fence}"


def code_block(code: str, language: str) -> str:
    code = _NEW_LINE.sub("\n", code).strip("\n").rstrip()
    return f"{(fence := _fence(code, 3))}{language}\n{code}\n{fence}"


def indent(text: str, first: str, others: str) -> str:
    """Puts `first` before the first line and `others` before the rest."""
    if "\n" not in text:
        return first + text
    head, *lines = text.split("\n")
    return "\n".join([first + head, *(others + line if line else others.rstrip() for line in lines)])


def _fence(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, _BACKTICKS.findall(code)), default=0))
