"""Synthetic render pages: complete pages with their main content cut out.

Nearly every large commercial page in the reference data is static, so a model could learn that
trackers and long menus mean static. The same pages with an emptied middle teach it otherwise.
"""

from selectolax.lexbor import LexborNode

from jsgate.features.document import decode, parse

_NOT_MAIN = frozenset(
    {"script", "style", "noscript", "template", "svg", "a", "header", "footer", "nav", "aside"}
)
_WRAPPERS = frozenset({"div", "main", "article", "section", "form"})
_LEAST_LETTERS = 800
_HOLDS_MOST = 0.85


def cut_main_content(html: bytes, content_type: str | None) -> str | None:
    """The page with its main element emptied, or None where no element holds most of the prose."""
    tree = parse(decode(html, content_type))
    if tree.body is None:
        return None
    letters: dict[int, int] = {}
    total = _count_prose(tree.body, letters)
    holders = [node for node in tree.body.traverse() if letters.get(node.mem_id, 0) >= _HOLDS_MOST * total]
    wrappers = [node for node in holders if node.tag in _WRAPPERS]
    if total < _LEAST_LETTERS or not wrappers:
        return None
    main = next((node for node in wrappers if node.tag == "main"), wrappers[-1])
    for child in list(main.iter(include_text=True)):
        child.decompose()
    return tree.html


def _count_prose(root: LexborNode, letters: dict[int, int]) -> int:
    total = 0
    for node in root.iter(include_text=True):
        if node.is_text_node:
            total += len((node.text_content or "").strip())
        elif node.tag not in _NOT_MAIN:
            total += _count_prose(node, letters)
    letters[root.mem_id] = total
    return total
