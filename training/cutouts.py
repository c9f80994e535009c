"""Complete pages with all or most of their main content cut out.

The reference data has few large commercial pages that need a browser, and few short ones that do not.
Each function returns None for a page that has too little prose to cut.
"""

import json
import random
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.document import parse

# What is left where the content stood.
_PLACEHOLDERS = (
    "",
    '<div id="{name}"></div>',
    '<div id="{name}-list"></div>',
    '<site-{name}></site-{name}><script src="js/site-{name}.js"></script>',
    "<p>Loading…</p>",
    '<div class="spinner"></div>',
    "<p>This site needs JavaScript.</p>",
    "<p>Please turn on JavaScript in your browser and load the page again.</p>",
)
_NAMES = ("app", "results", "items", "cards", "posts", "products", "events", "rows")
_NOT_SHOWN = frozenset({"script", "style", "noscript", "template", "-comment"})
_NOT_PROSE = _NOT_SHOWN | {"svg", "a", "header", "footer", "nav", "aside"}
_WRAPPERS = frozenset({"div", "main", "article", "section", "form"})
_LEAST_LETTERS = 800
_MOST_OF_THE_PROSE = 0.85


def cut_main_content(html: str, choices: random.Random) -> str | None:
    """Empty the element that holds most of the prose. A title may stay, with or without an opening."""
    tree = parse(html)
    if (main := _main_element(tree)) is None:
        return None
    passages = [" ".join(node.text().split()) for node in main.css("p, li")]
    words, name = " ".join(passages).split(), choices.choice(_NAMES)
    title = f"<h1>{escape(' '.join(words[:3]))}</h1>"
    lead = words[3 : 3 + choices.randint(0, min(100, len(words) // 2))]
    opening = choices.choice(("", title, f"{title}<p>{escape(' '.join(lead))}</p>"))
    if choices.random() < 1 / 4:
        data = json.dumps(passages).replace("<", r"\u003c")
        main.inner_html = f"{opening}<script>show({data})</script>"
    else:
        # An opening with nothing after it would be a complete page.
        placeholder = choices.choice(_PLACEHOLDERS[1:] if opening else _PLACEHOLDERS).format(name=name)
        script = choices.choice((name, "main", "site.min", "app.bundle"))
        main.inner_html = f'{opening}{placeholder}<script src="js/{script}.js"></script>'
    return tree.html


def shorten(html: str, choices: random.Random) -> str | None:
    """Keep only the start of the prose. This leaves a short but complete page among its template's empty elements."""
    tree = parse(html)
    if (main := _main_element(tree)) is None:
        return None
    _keep_start(main, int(2 ** choices.uniform(5, 9.5)))
    return tree.html


def _keep_start(root: LexborNode, letters: int) -> int:
    """Remove whatever holds text after about so many letters, and return how many of them are left over."""
    for node in list(root.iter(include_text=True)):
        size = 0 if node.tag in _NOT_SHOWN else len(node.text().strip())
        if size and letters <= 0:
            node.decompose()
        elif size:
            letters = letters - size if node.tag in ("-text", "p", "li") else _keep_start(node, letters)
    return letters


def _main_element(tree: LexborHTMLParser) -> LexborNode | None:
    """`main` if it holds most of the prose, or else the innermost element that does."""
    letters: dict[int, int] = {}
    if tree.body is None or (total := _count_prose(tree.body, letters)) < _LEAST_LETTERS:
        return None
    holders = [
        node
        for node in tree.body.traverse()
        if node.tag in _WRAPPERS and letters.get(node.mem_id, 0) >= _MOST_OF_THE_PROSE * total
    ]
    return next((node for node in holders if node.tag == "main"), holders[-1] if holders else None)


def _count_prose(root: LexborNode, letters: dict[int, int]) -> int:
    """The letters of prose under `root`. The count of each element below it is noted in `letters`."""
    total = 0
    for node in root.iter(include_text=True):
        if node.is_text_node:
            total += len((node.text_content or "").strip())
        elif node.tag not in _NOT_PROSE:
            total += _count_prose(node, letters)
    letters[root.mem_id] = total
    return total
