"""Synthetic render pages: complete pages whose main content is cut out, as if a script were to bring it.

Nearly every large commercial page in the reference data is static, so a model could learn that
trackers and long menus mean static. The same pages with an emptied middle teach it otherwise. What is
left in the content's place also shows it kinds of placeholder that the real pages have too few of.
"""

import random
from html import escape

from selectolax.lexbor import LexborNode

from jsgate.features.document import decode, parse

_SKELETON = '<div class="{thing}-skeleton"></div>'
STAND_INS = {
    "nothing": "",
    "mount": '<div id="app"></div>',
    "notice": "<h1>{title}</h1><p>Loading…</p>",
    "skeleton": f"<h1>{{title}}</h1><div>{_SKELETON * 4}</div>",
    "template": "<h1>{{{{ title }}}}</h1><div><h2>{{{{ item.name }}}}</h2><p>{{{{ item.text }}}}</p></div>",
    "list": '<h1>{title}</h1><p>{lead}</p><h2>{thing}</h2><div id="{thing}"></div>'
    '<script src="/js/{script}.js"></script>',
}
_THINGS = ("results", "items", "cards", "posts", "products", "events", "jobs", "rows")
_NOT_MAIN = frozenset(
    {"script", "style", "noscript", "template", "svg", "a", "header", "footer", "nav", "aside"}
)
_WRAPPERS = frozenset({"div", "main", "article", "section", "form"})
_LEAST_LETTERS = 800
_HOLDS_MOST = 0.85


def cut_main_content(html: bytes, content_type: str | None, stand_in: str = "nothing") -> str | None:
    """The page with one of `STAND_INS` for its main content, or None where no element holds most of the prose."""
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
    words = " ".join(paragraph.text() for paragraph in main.css("p")).split()
    choices = random.Random(total)
    thing = choices.choice(_THINGS)
    main.inner_html = STAND_INS[stand_in].format(
        title=escape(" ".join(words[:3])),
        lead=escape(" ".join(words[3 : choices.randint(3, 3 + min(100, len(words) // 2))])),
        thing=thing,
        script=choices.choice((thing, "app", "main")),
    )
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
