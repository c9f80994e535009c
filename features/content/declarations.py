"""What a page and its headers say about it: title, language, canonical address and robots directives."""

import re
from collections.abc import Callable, Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser

from jsgate.features.html.urls import resolve

AddressOf = Callable[[str], str | None]
"""Gives the absolute web address that a link of the page leads to."""

_MAX_TITLE_CHARS = 1000
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})((?:[-_][a-z0-9]{1,8}){0,4})\s*(?:[,;.]|$)", re.I | re.A)
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_CANONICAL_RELATION = re.compile(r';\s*rel\s*=\s*(?:"[^"]{0,100}?\b)?canonical\b', re.I)
_CONTACT = re.compile(r"(?:https?://|[\w.+-]{1,64}@)[^\s;)]*")
_BETWEEN_PRODUCTS = re.compile(r"[();,]")
_PRODUCT = re.compile(r"^[\w-]+|(?<= )[\w-]+(?=/|$)")
_BROWSER_PRODUCTS = frozenset({"mozilla", "compatible", "applewebkit", "khtml", "gecko", "chrome", "safari"})
_DIRECTIVES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
# The date of `unavailable_after` may hold commas, so it is read up to the first comma after its year.
_DIRECTIVE = re.compile(
    r"(unavailable_after\s*:[^;]{0,40}?\d{4}[^,;]{0,40}|max-[a-z-]+\s*:\s*[\w-]+)|([\w-]+)(\s*:)?"
)


class Declarations:
    """The keys of `headers` are in lower case, and a header that was sent several times has a line for each."""

    def __init__(self, tree: LexborHTMLParser, headers: Mapping[str, str]) -> None:
        self._tree, self._headers = tree, headers

    def title(self) -> str | None:
        # A `title` inside an `svg` names the drawing, not the page.
        element = self._tree.css_first("head > title") or self._tree.css_first("title:not(svg *)")
        return as_title(element.text() if element else "") or as_title(self._content("property", "og:title"))

    def language(self) -> str | None:
        root = self._tree.root.attributes if self._tree.root else {}
        for declared in (
            root.get("lang") or root.get("xml:lang"),
            self._content("http-equiv", "content-language"),
            self._headers.get("content-language"),
        ):
            if declared and (tag := _LANGUAGE.match(declared)):
                return "-".join([tag[1].lower(), *map(_spell_subtag, re.split("[-_]", tag[2])[1:])])
        return None

    def canonical(self, url: str | None, address_of: AddressOf) -> str | None:
        """A link in the body does not count, since a visitor's comment could have put it there."""
        head = self._tree.head
        link = head and head.css_first('link[rel~="canonical" i][href]')
        if link and (href := link.attrs.sget("href").strip()):
            return address_of(href)
        links = _LINK_HEADER.findall(self._headers.get("link", ""))
        return next(
            (resolve(target, url) for target, rest in links if _CANONICAL_RELATION.search(rest)), None
        )

    def robots(self, agent: str | None) -> tuple[str, ...]:
        names = {"robots", *_crawler_names(agent or "")}
        lists = (*self._contents("name", names), self._headers.get("x-robots-tag", ""))
        return tuple(dict.fromkeys(each for text in lists for each in _directives(text, names)))

    def _contents(self, attribute: str, names: set[str]) -> Iterator[str]:
        metas = (meta.attrs for meta in self._tree.tags("meta"))
        return (meta.sget("content") for meta in metas if meta.sget(attribute).strip().lower() in names)

    def _content(self, attribute: str, name: str) -> str:
        return next(self._contents(attribute, {name}), "")


def _crawler_names(agent: str) -> set[str]:
    """The product names in a user agent, such as `acmebot`, without those of the browser that it imitates."""
    parts = _BETWEEN_PRODUCTS.split(_CONTACT.sub("", agent.lower()))
    # A product's name is the first or the last word of a part, or a word that a version follows.
    names = {name for part in parts for name in _PRODUCT.findall(part.strip())}
    return names - _BROWSER_PRODUCTS


def _directives(text: str, names: set[str]) -> Iterator[str]:
    """The directives that apply to a crawler with these names. After `otherbot:`, the rest of a line does not."""
    for line in text.lower().splitlines():
        applies = True
        for with_value, word, colon in _DIRECTIVE.findall(line):
            if colon:
                applies = applies if word in _DIRECTIVES_WITH_VALUES else word in names
            elif applies and word == "none":
                yield from ("noindex", "nofollow")
            elif applies:
                yield word or re.sub(r"\s*:\s*", ":", with_value.strip(), count=1)


def as_title(text: str) -> str | None:
    return " ".join(text.split())[:_MAX_TITLE_CHARS] or None


def _spell_subtag(subtag: str) -> str:
    """BCP 47 writes a region in capitals, as in `BR`, and a script with one capital, as in `Hant`."""
    return {2: subtag.upper(), 4: subtag.title()}.get(len(subtag), subtag.lower())
