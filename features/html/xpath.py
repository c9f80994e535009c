"""XPath over lexbor's tree. lxml evaluates it on a node-for-node copy and never sees the markup."""

import re
from collections.abc import Iterator

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.errors import InputError

_NOT_IN_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_NAME = re.compile("[\x00-\x20&<>/\"'{\ufffe\uffff]")
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^\W\d][\w.-]*(?:\s*\()?|::|\S""")
_OPERATORS = ("and", "or", "div", "mod")
_UNSUPPORTED = {
    "$": "there are no variables",
    ":": "there are no namespaces; for a name with a colon, write *[name()='o:p']",
    "id(": "there is no id(); write //*[@id='name']",
}


def _text(text: str | None) -> str:
    return _NOT_IN_TEXT.sub(" ", text) if text else ""


def _name(name: str | None) -> str:
    return _NOT_IN_NAME.sub("_", name or "_")


class XPathTree:
    """A page that answers XPath. There are no namespaces, so `//svg/path` matches."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._root = etree.HTMLParser().makeelement("html")
        self._originals = {self._root: tree.root} if tree.root else {}
        waiting = list(self._originals.items())
        while waiting:
            element, node = waiting.pop()
            for name, value in node.attributes.items():
                element.set(_name(name), _text(value))
            last = None
            for child in node.iter(include_text=True):
                if child.is_element_node:
                    last = etree.SubElement(element, _name(child.tag))
                    self._originals[last] = child
                    waiting.append((last, child))
                elif not child.is_text_node:
                    # A comment parts the text nodes on its two sides, which `text()[2]` counts on.
                    last = etree.Comment()
                    last.text = _text(child.comment_content)
                    element.append(last)
                elif last is None:
                    element.text = _text(child.text_content)
                else:
                    last.tail = _text(child.text_content)

    def select(self, expression: str) -> list[LexborNode | str]:
        """The elements that the expression selects, or its text nodes, attribute values or string."""
        found = self._evaluate(_TOKEN.sub(_lower_capitals, expression))
        if isinstance(found, str):
            return [found]
        if not isinstance(found, list):
            raise InputError("it gives a number or a truth value; put the test in a predicate: //ul[li[3]]")
        return [item if isinstance(item, str) else self._originals.get(item, "") for item in found]

    def check(self, expression: str) -> None:
        """Refuse a bad expression now. The engine only finds a bad call once a page leads it there."""
        calls = list(_calls(_TOKEN.sub(_lower_capitals, expression)))
        self.select(expression)
        for call in calls:
            self._evaluate(f"/*[{call}]")

    def _evaluate(self, expression: str) -> object:
        try:
            return etree.XPath(expression, regexp=False, smart_strings=False)(self._root)
        except (etree.XPathError, ValueError) as error:
            if any(entry.type_name.endswith("MEMORY") for entry in getattr(error, "error_log", ())):
                raise MemoryError from error
            raise InputError(f"it is not valid XPath 1.0 ({error})") from error


def _lower_capitals(token: re.Match[str]) -> str:
    """A browser takes `/HTML/BODY`, which is what a path built from `tagName` looks like."""
    return token[0].lower() if token[0][0].isalpha() and token[0].isupper() else token[0]


def _calls(expression: str) -> Iterator[str]:
    opened = []
    for token in _TOKEN.finditer(expression):
        if token[0] in _UNSUPPORTED:
            raise InputError(_UNSUPPORTED[token[0]])
        if token[0].endswith("("):
            opened.append(token)
        elif token[0] == ")" and opened and (call := opened.pop())[0].rstrip("( \t\r\n") not in _OPERATORS:
            yield expression[call.start() : token.end()]
