"""Synthetic render pages: complete pages with a part cut out, as if a script were to bring it.

Nearly every large commercial page in the reference data is static, so a model could learn that
trackers and long menus mean static. The same pages with an emptied middle teach it otherwise. What is
left in the content's place also shows it kinds of placeholder that the real pages have too few of.
Each function gives None for a page that has no such part.
"""

import json
import random
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.document import parse

_SKELETON = '<div class="{thing}-skeleton"></div>'
_INTRODUCED = '<h1>{title}</h1><p>{lead}</p>%s<script src="/js/{script}.js"></script>'
STAND_INS = {
    "nothing": "",
    "mount": '<div id="app"></div>',
    "notice": "<h1>{title}</h1><p>Loading…</p>",
    "skeleton": f"<h1>{{title}}</h1><div>{_SKELETON * 4}</div>",
    "template": "<h1>{{{{ title }}}}</h1><div><h2>{{{{ item.name }}}}</h2><p>{{{{ item.text }}}}</p></div>",
    "section": _INTRODUCED % '<h2>{thing}</h2><div id="{thing}"></div>',
    "list": _INTRODUCED % '<div id="{thing}-list"></div>',
    "table": _INTRODUCED % '<table><tr><th>Name</th><th>Date</th></tr><tbody id="{thing}"></tbody></table>',
    "state": '<script type="application/json">{state}</script>',
}
_THINGS = ("results", "items", "cards", "posts", "products", "events", "jobs", "rows")
_NOT_MAIN = frozenset(
    {"script", "style", "noscript", "template", "svg", "a", "header", "footer", "nav", "aside"}
)
_WRAPPERS = frozenset({"div", "main", "article", "section", "form"})
_LEAST_LETTERS = 800
_HOLDS_MOST = 0.85
# Well past what the label asks of a gain in links.
_LEAST_LINKS = 7
_LEAST_LINK_SHARE = 0.4


def cut_main_content(html: str, stand_in: str = "nothing") -> str | None:
    """One of `STAND_INS` takes the place of the element that holds most of the prose."""
    tree = parse(html)
    if tree.body is None:
        return None
    letters: dict[int, int] = {}
    total = _count_prose(tree.body, letters)
    holders = [node for node in tree.body.traverse() if letters.get(node.mem_id, 0) >= _HOLDS_MOST * total]
    wrappers = [node for node in holders if node.tag in _WRAPPERS]
    if total < _LEAST_LETTERS or not wrappers:
        return None
    main = next((node for node in wrappers if node.tag == "main"), wrappers[-1])
    passages = [" ".join(node.text().split()) for node in main.css("p, li")]
    words = _paragraph_words(main)
    choices = random.Random(total)
    thing = choices.choice(_THINGS)
    main.inner_html = STAND_INS[stand_in].format(
        title=escape(" ".join(words[:3])),
        lead=escape(" ".join(words[3 : choices.randint(3, 3 + min(100, len(words) // 2))])),
        thing=thing,
        script=choices.choice((thing, "app", "main")),
        state=json.dumps({thing: passages}).replace("<", r"\u003c"),
    )
    return tree.html


def cut_to_splash(html: str) -> str | None:
    """Only the scripts are left, beside a spinner and a few of the page's own words."""
    tree, choices = parse(html), random.Random(len(html))
    if tree.body is None:
        return None
    scripts = "".join(node.html or "" for node in tree.body.css("script"))
    words = escape(" ".join(_paragraph_words(tree.body)[: choices.randint(0, 20)]))
    name = choices.choice(("splash", "preloader", "loading"))
    tree.body.inner_html = f'<div class="{name}"><div class="spinner"></div><p>{words}</p></div>{scripts}'
    return tree.html


def cut_menus(html: str) -> str | None:
    """Empty containers take the place of the header, footer and menu, if those hold much of the links."""
    tree, choices = parse(html), random.Random(len(html))
    before = _count_links(tree)
    for tag in ("header", "footer", "nav"):
        if (menu := tree.css_first(tag)) and menu.css_first("a"):
            name = choices.choice((tag, f"{tag}-placeholder", f"site-{tag}"))
            menu.replace_with(parse(f'<div id="{name}"></div>').tags("div")[0])
    if tree.body is None or before - _count_links(tree) < max(_LEAST_LINKS, _LEAST_LINK_SHARE * before):
        return None
    script = choices.choice(("main", "app", "common", "include", "script"))
    tree.body.insert_child(parse(f'<script src="/js/{script}.js"></script>').tags("script")[0])
    return tree.html


def _paragraph_words(root: LexborNode) -> list[str]:
    return " ".join(paragraph.text() for paragraph in root.css("p")).split()


def _count_links(tree: LexborHTMLParser) -> int:
    return len({anchor.attrs.sget("href") for anchor in tree.tags("a")})


def _count_prose(root: LexborNode, letters: dict[int, int]) -> int:
    total = 0
    for node in root.iter(include_text=True):
        if node.is_text_node:
            total += len((node.text_content or "").strip())
        elif node.tag not in _NOT_MAIN:
            total += _count_prose(node, letters)
    letters[root.mem_id] = total
    return total
