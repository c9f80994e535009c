"""Formulas, subscripts and exponents as plain text that keeps their meaning."""

import re

from selectolax.lexbor import LexborNode

from jsgate.features.content.walk.boxes import Attributes

TEX_ATTRIBUTES = ("data-math", "data-tex", "data-latex", "data-formula", "data-equation", "alttext")
_HOLDS_TEX = ", ".join(f"[{name}]" for name in TEX_ATTRIBUTES)
_MATHML = {
    "msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mfrac": "{}/{}", "mroot": "{}^(1/{})",
    "mover": "{}^{}", "munder": "{}_{}", "munderover": "{}_{}^{}",
}  # fmt: skip
_SEPARATORS = {"mtable": "; ", "mtr": ", "}
_MAX_MATHML_DEPTH = 20
_MAX_DRAWN_DEPTH = 40
_ONE_TERM = re.compile(r"[-+−]?[\w.]+[-+−]?|.|\([^()]*\)")
_ORDINAL_ENDING = re.compile(r"st|nd|rd|th|er|re|nde?|[eè]me|[ºª]")
_MARK = re.compile(r"TM|SM|MD|MC|\[.*|[^\w+−-]*")
_MAX_SCRIPT_CHARS = 40
_SLASHES = ("/", "⁄")
_WHOLE_PRICE = re.compile(r"[$€£] ?\d[\d,]{0,12}$")
# KaTeX lifts a subscript by less than 2.7 em, and an exponent by more.
_LOWERED = re.compile(r"top: ?-(?:[01]|2\.[0-6])")


def formula_text(node: LexborNode, attrs: Attributes) -> str:
    """A formula as one line: its TeX if the page has that, or else a reading of its MathML or of KaTeX's HTML.

    It is empty if the element holds no formula.
    """
    if tex := next(filter(None, map(attrs.get, TEX_ATTRIBUTES)), None):
        return tex
    if source := node.css_first('annotation[encoding*="tex" i]'):
        return source.text()
    if inner := node.css_first(_HOLDS_TEX):
        return next(filter(None, map(inner.attributes.get, TEX_ATTRIBUTES)), "")
    math = node.css_first("math")
    if math:
        return " ".join(_mathml_text(math, 0).split())
    return _katex_text(node, 0) if node.css_first(".msupsub, .mfrac, .sqrt") else ""


def is_drawn_from_script(node: LexborNode) -> bool:
    """Whether this is the preview or the drawing that MathJax 2 puts before the script with a formula's TeX."""
    after = [sibling := node.next, sibling and sibling.next]
    return any(each and each.tag == "script" and "math/tex" in each.attrs.sget("type") for each in after)


def is_numerator(node: LexborNode) -> bool:
    """Whether a `sup` is the top of a fraction, with a slash and a `sub` after it."""
    slash = node.next
    below = slash and slash.next
    return bool(slash and below and below.tag == "sub" and slash.text(strip=True) in _SLASHES)


def spell_sup_or_sub(tag: str, base: str, text: str) -> str | None:
    """Spells a `sup` as `^n` and a `sub` as `_2`, given the text `base` that it follows.

    Gives None for text that needs no sign, such as a trade mark or the "st" of "21st".
    """
    if len(text) > _MAX_SCRIPT_CHARS or _MARK.fullmatch(text) or base[-1] in _SLASHES:
        return None
    if tag == "sup" and len(text) == 2 and text.isdecimal() and _WHOLE_PRICE.search(base):
        return f".{text}"
    if text[0] in ".," and base[-1].isdecimal():
        return text
    if tag == "sup" and base[-1].isalnum() and _ORDINAL_ENDING.fullmatch(text):
        return None
    return ("^" if tag == "sup" else "_") + _term(text)


def _term(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _mathml_text(node: LexborNode, depth: int) -> str:
    tag, children = node.tag or "", list(node.iter())
    if tag.startswith("annotation") or not node.is_element_node:
        return ""
    if not children or depth > _MAX_MATHML_DEPTH:
        return node.text(strip=True)
    parts = [_mathml_text(child, depth + 1) for child in children]
    if (form := _MATHML.get(tag)) and form.count("{}") == len(parts):
        return f" {form.format(*map(_term, parts))} "
    line = _SEPARATORS.get(tag, "").join(map(str.strip, parts) if tag in _SEPARATORS else parts)
    return f" √{_term(line)} " if tag == "msqrt" else line


def _katex_text(node: LexborNode, depth: int) -> str:
    """KaTeX stacks the parts of a fraction, and a subscript with an exponent, from the bottom up."""
    if not (children := list(node.iter())) or depth > _MAX_DRAWN_DEPTH:
        return node.text().replace("\u200b", "")
    names = node.attrs.sget("class").split()
    if {"msupsub", "mfrac"}.isdisjoint(names) or not (stack := node.css_first(".vlist")):
        line = "".join(_katex_text(child, depth + 1) for child in children)
        return f"√{_term(line)}" if "sqrt" in names else line
    parts = [(row, _term(text)) for row in stack.iter() if (text := _katex_text(row, depth + 1))]
    if "mfrac" in names:
        return f"({'/'.join(text for _, text in reversed(parts))})"
    return "".join(("_" if _LOWERED.search(row.attrs.sget("style")) else "^") + text for row, text in parts)
