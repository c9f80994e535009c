"""What a page and its headers say about it: title, language, canonical address and robots directives."""

import re
from collections.abc import Callable, Iterator, Mapping

from turbohtml import Document, Element

from jsgate.features.html.urls import resolve

AddressOf = Callable[[str], str | None]
"""Gives the absolute web address that a link of the page leads to."""

_MAX_TITLE_CHARS = 1000
# Every relative link repeats the base, so a huge one would multiply the page's size.
_MAX_BASE_CHARS = 1024
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})((?:[-_][a-z0-9]{1,8}){0,4})\s*(?:[,;.]|$)", re.I | re.A)
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_CANONICAL_RELATION = re.compile(r';\s*rel\s*=\s*(?:"[^"]{0,100}?\b)?canonical\b', re.I)
_PRODUCT = re.compile(r"[\w-]*")
_DIRECTIVES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
# A date may hold commas, so it runs to its year and on to the next comma.
_DIRECTIVE = re.compile(
    r"(unavailable_after\s*:[^;]{0,40}?\d{4}[^,;]{0,40}|max-[a-z-]+\s*:\s*[\w-]+)|([\w-]+)(\s*:)?"
)


def base_url(document: Document, url: str | None) -> str | None:
    """What relative links start from."""
    base = document.select_one("base[href]")
    address = (base and resolve(base.attr("href") or "", url)) or url
    return address and address[:_MAX_BASE_CHARS]


def title(document: Document) -> str | None:
    element = next((each for each in document.select("title") if each.namespace.value == "html"), None)
    return _line(element.text if element else "") or _line(_value(document, 'meta[property="og:title"]'))


def first_heading(content: Element) -> str | None:
    heading = content.select_one("h1")
    return _line(heading.text) if heading else None


def language(document: Document, headers: Mapping[str, str]) -> str | None:
    root = document.select_one("html")
    for declared in (
        root and (root.attr("lang") or root.attr("xml:lang")),
        _value(document, 'meta[http-equiv="content-language" i]'),
        headers.get("content-language"),
    ):
        if declared and (tag := _LANGUAGE.match(declared)):
            return "-".join([tag[1].lower(), *map(_spell_subtag, re.split("[-_]", tag[2])[1:])])
    return None


def canonical(
    document: Document, headers: Mapping[str, str], url: str | None, address_of: AddressOf
) -> str | None:
    """A link in the body does not count, since a visitor's comment could have put it there."""
    if href := _value(document, 'head > link[rel~="canonical" i][href]', "href").strip():
        return address_of(href)
    links = _LINK_HEADER.findall(headers.get("link", ""))
    return next((resolve(target, url) for target, rest in links if _CANONICAL_RELATION.search(rest)), None)


def robots(document: Document, headers: Mapping[str, str], agent: str | None) -> tuple[str, ...]:
    names = {"robots", *filter(None, _PRODUCT.findall((agent or "").lower())[:1])}
    metas = (meta for meta in document.select("meta[name][content]") if _name(meta) in names)
    lists = (*(meta.attr("content") or "" for meta in metas), headers.get("x-robots-tag", ""))
    return tuple(dict.fromkeys(each for text in lists for each in _directives(text, names)))


def _directives(text: str, names: set[str]) -> Iterator[str]:
    """After `otherbot:`, the rest of a line is for that crawler."""
    for line in text.lower().splitlines():
        applies = True
        for with_value, word, colon in _DIRECTIVE.findall(line):
            if colon:
                applies = applies if word in _DIRECTIVES_WITH_VALUES else word in names
            elif applies and word == "none":
                yield from ("noindex", "nofollow")
            elif applies:
                yield word or re.sub(r"\s*:\s*", ":", with_value.strip(), count=1)


def _name(meta: Element) -> str:
    return (meta.attr("name") or "").strip().lower()


def _value(document: Document, selector: str, attribute: str = "content") -> str:
    element = document.select_one(selector)
    return (element and element.attr(attribute)) or ""


def _line(text: str) -> str | None:
    return " ".join(text.split())[:_MAX_TITLE_CHARS] or None


def _spell_subtag(subtag: str) -> str:
    """BCP 47 writes a region in capitals and a script with one."""
    return {2: subtag.upper(), 4: subtag.title()}.get(len(subtag), subtag.lower())
