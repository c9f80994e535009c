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
_ONE_TERM = re.compile(r"[-+−]?[\w.]+[-+−]?|.|\([^()]*\)")
_ORDINAL_ENDING = re.compile(r"st|nd|rd|th|er|re|nde?|[eè]me|[ºª]")
_MARK = re.compile(r"TM|SM|MD|MC|\[.*|[^\w+−-]*")
_MAX_SCRIPT_CHARS = 40


def formula_text(node: LexborNode, attrs: Attributes) -> str:
    """The TeX that an element was drawn from, or else its MathML in a line. Empty if it has neither."""
    if tex := next(filter(None, map(attrs.get, TEX_ATTRIBUTES)), None):
        return tex
    if source := node.css_first('annotation[encoding*="tex" i]'):
        return source.text()
    if inner := node.css_first(_HOLDS_TEX):
        return next(filter(None, map(inner.attributes.get, TEX_ATTRIBUTES)), "")
    math = node.css_first("math")
    return _in_a_line(math, 0) if math else ""


def is_drawn_from_script(node: LexborNode) -> bool:
    """MathJax 2 puts a preview and a drawing before the script that holds their TeX."""
    after = [sibling := node.next, sibling and sibling.next]
    return any(each and each.tag == "script" and "math/tex" in each.attrs.sget("type") for each in after)


def as_script(tag: str, base: str, text: str) -> str | None:
    """`^n` for a `sup` and `_2` for a `sub` that follows `base`. None for a mark or an ordinal's ending."""
    if len(text) > _MAX_SCRIPT_CHARS or _MARK.fullmatch(text):
        return None
    if tag == "sup" and base[-1].isalnum() and _ORDINAL_ENDING.fullmatch(text):
        return None
    return ("^" if tag == "sup" else "_") + _term(text)


def _term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _in_a_line(node: LexborNode, depth: int) -> str:
    tag, children = node.tag or "", list(node.iter())
    if tag.startswith("annotation") or not node.is_element_node:
        return ""
    if not children or depth > _MAX_MATHML_DEPTH:
        return node.text(strip=True)
    parts = [_in_a_line(child, depth + 1) for child in children]
    if (form := _MATHML.get(tag)) and form.count("{}") == len(parts):
        return form.format(*map(_term, parts))
    line = _SEPARATORS.get(tag, "").join(parts)
    return f"√{_term(line)}" if tag == "msqrt" else line
