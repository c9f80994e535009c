"""Real pages with a part cut out: most as if a script were to bring it, and some to leave a short, complete page.

What is left in the content's place shows the model kinds of page of which the real data has too few.
Each function gives None for a page that has no such part.
"""

import json
import random
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.document import parse
from jsgate.features.signals.scripts import Scripts

_SKELETON = '<div class="{thing}-skeleton"></div>'
_INTRODUCED = "<h1>{title}</h1><p>{lead}</p>%s{script}"
STAND_INS = {
    "nothing": "",
    "mount": '<div id="app"></div>',
    "notice": "<h1>{title}</h1><p>Loading…</p>",
    "skeleton": f"<h1>{{title}}</h1><div>{_SKELETON * 4}</div>",
    "template": "<h1>{{{{ title }}}}</h1><div><h2>{{{{ item.name }}}}</h2><p>{{{{ item.text }}}}</p></div>",
    "section": _INTRODUCED % '<h2>{thing}</h2><div id="{thing}"></div>',
    "list": _INTRODUCED % '<ul id="{thing}"></ul>',
    "table": _INTRODUCED % '<table><tr><th>Name</th><th>Date</th></tr><tbody id="{thing}"></tbody></table>',
    "state": '<script type="application/json">{state}</script>',
}
_THINGS = ("results", "items", "cards", "posts", "products", "events", "jobs", "rows")
_NOT_MAIN = frozenset(
    {"script", "style", "noscript", "template", "svg", "a", "header", "footer", "nav", "aside"}
)
_WRAPPERS = frozenset({"div", "main", "article", "section", "form"})
_SKELETON_CARD = (
    '<div class="card"><div class="skeleton-image"></div><div class="skeleton-title"></div></div>'
)
_IN_LISTING = (
    "",
    "",
    "",
    "",
    "<!-- filled by JavaScript -->",
    "<!-- cards -->",
    "<p>Loading…</p>",
    _SKELETON_CARD * 12,
)
_SPLASHES = (
    '<div class="splash"><div class="spinner"></div><p>{words}</p></div>',
    '<div class="loader"></div><div>{words}</div>',
    "<h1>This site needs JavaScript</h1><p>{words}</p>",
    "",
    "",
)
_MENU_SLOTS = (
    '<div id="{}">',
    '<div id="{}-placeholder">',
    '<div id="site-{}">',
    '<div data-include="{}.html">',
)
_INLINE_SHARE = 0.3
_NAMED_SHARE = 0.85
_LEAST_COPIED_WORDS = 150
_LEAST_ITEMS = 3
_LEAST_LISTING_WORDS = 30
_LISTING_SHARE = 0.25
_LEAST_LETTERS = 800
_HOLDS_MOST = 0.85
# Well past what the label asks of a gain in links.
_LEAST_LINKS = 7
_LEAST_LINK_SHARE = 0.4


def main_holder(tree: LexborHTMLParser, *, innermost: bool = False) -> LexborNode | None:
    """The element that holds most of the prose."""
    if tree.body is None:
        return None
    letters: dict[int, int] = {}
    total = _count_prose(tree.body, letters)
    holders = [node for node in tree.body.traverse() if letters.get(node.mem_id, 0) >= _HOLDS_MOST * total]
    wrappers = [node for node in holders if node.tag in _WRAPPERS]
    if total < _LEAST_LETTERS or not wrappers:
        return None
    return next((node for node in wrappers if node.tag == "main" and not innermost), wrappers[-1])


def cut_main_content(html: str, choices: random.Random, stand_in: str | None = None) -> str | None:
    """One of `STAND_INS` takes the place of the element that holds most of the prose."""
    tree = parse(html)
    if (main := main_holder(tree)) is None:
        return None
    passages = [" ".join(node.text().split()) for node in main.css("p, li")]
    words = _paragraph_words(main)
    thing = choices.choice(_THINGS)
    main.inner_html = STAND_INS[stand_in or choices.choice(list(STAND_INS))].format(
        title=escape(" ".join(words[:3])),
        lead=escape(" ".join(words[3 : choices.randint(3, 3 + min(100, len(words) // 2))])),
        thing=thing,
        script=_filling_script(thing, thing, choices),
        state=json.dumps({thing: passages}).replace("<", r"\u003c"),
    )
    return tree.html


def cut_listing(html: str, choices: random.Random) -> str | None:
    """A run of like elements, such as cards or rows, is taken out of its container. The rest stays as it is."""
    tree = parse(html)
    if tree.body is None:
        return None
    least = max(
        _LEAST_LISTING_WORDS, _LISTING_SHARE * sum(len(node.text().split()) for node in tree.css("p, li, td"))
    )
    menus = {node.mem_id for node in tree.css(":is(nav, header, footer, aside) :is(div, ul, ol)")}
    listings = [
        node
        for node in tree.css("div, ul, ol, tbody")
        if node.mem_id not in menus and _holds_like_elements(node) and len(node.text().split()) >= least
    ]
    if not listings:
        return None
    listing, thing = choices.choice(listings), choices.choice(_THINGS)
    if not listing.id and choices.random() < _NAMED_SHARE:
        listing.attrs["id"] = thing + choices.choice(("", "-list", "-grid", "-container", "Container"))
    listing.inner_html = choices.choice(_IN_LISTING)
    script = _filling_script(listing.id, thing, choices)
    return (tree.html or "").replace("</body>", f"{script}</body>")


def _filling_script(name: str | None, thing: str, choices: random.Random) -> str:
    """A script file or, now and then, inline code that fetches the items of the element with this id."""
    if name and choices.random() < _INLINE_SHARE:
        return (
            f"<script>fetch('{thing}.json').then(reply => reply.json()).then(all => {{\n"
            f"document.getElementById('{escape(name)}').innerHTML = "
            f"all.map(one => `<li>${{one.name}}</li>`)}})</script>"
        )
    file = choices.choice((thing, "main", "script", "app", f"{thing}-loader"))
    return f'<script src="js/{file}.js"></script>'


def _holds_like_elements(node: LexborNode) -> bool:
    children = [(child.tag, child.attrs.sget("class")) for child in node.iter() if child.is_element_node]
    return (
        len(children) >= _LEAST_ITEMS and len(set(children)) == 1 and children[0][0] not in ("p", "section")
    )


def cut_to_splash(html: str, choices: random.Random) -> str | None:
    """Only the scripts are left, beside a spinner and a few of the page's own words."""
    tree = parse(html)
    if tree.body is None:
        return None
    scripts = "".join(node.html or "" for node in tree.body.css("script"))
    words = escape(" ".join(_paragraph_words(tree.body)[: choices.randint(0, 20)]))
    tree.body.inner_html = choices.choice(_SPLASHES).format(words=words) + scripts
    return tree.html


def cut_to_redirect(html: str, choices: random.Random) -> str | None:
    """A few of the page's words are left, with a script that works out where the page has gone."""
    tree = parse(html)
    if tree.body is None:
        return None
    words = escape(" ".join(_paragraph_words(tree.body)[: choices.randint(0, 25)]))
    return f"<p>{words}</p><script>location.replace(moved + location.search)</script>"


def cut_to_picture(html: str, choices: random.Random) -> str | None:
    """A complete page with next to no text: one of its images, and no scripts but its trackers."""
    tree = parse(html)
    scripts = Scripts(tree.tags("script"), "", skim=False)
    trackers = [escape(file.address) for file in scripts.files if "tracker" in file.traits]
    if not (trackers and (image := tree.css_first("img"))):
        return None
    pictures = f"<div>{image.html}</div>" * choices.randint(1, 3)
    return "".join(f'<script src="{address}"></script>' for address in trackers) + pictures


def cut_to_form(html: str, choices: random.Random) -> str | None:
    """A complete page with little to read, as for signing in or searching: a form in place of the article."""
    tree = parse(html)
    if (holder := main_holder(tree, innermost=True)) is None or len(words := _paragraph_words(holder)) < 30:
        return None
    labels = [escape(" ".join(choices.sample(words, 2))) for _ in range(choices.randint(2, 6))]
    types = ["text", choices.choice(("password", "search", "email")), *["text"] * 4]
    fields = "".join(
        f'<label>{label}</label><input type="{kind}">' for label, kind in zip(labels, types, strict=False)
    )
    heading = "" if tree.css_first("h1") and not holder.css_first("h1") else f"<h1>{labels[0]}</h1>"
    holder.inner_html = f"{heading}<form>{fields}<button>{labels[1]}</button></form>"
    return tree.html


def copy_to_noscript(html: str, choices: random.Random) -> str | None:
    """A complete page for a crawler: an empty mount node, with the whole body in `noscript`."""
    tree = parse(html)
    if tree.body is None or len(_paragraph_words(tree.body)) < _LEAST_COPIED_WORDS:
        return None
    scripts = "".join(node.html or "" for node in tree.css("script[src]"))
    tree.strip_tags(["script", "noscript"])
    body, mount = tree.body.inner_html, choices.choice(("app", "root", "main"))
    return (
        f'<div id="{mount}"></div><noscript>{body}</noscript>{scripts}<script src="/app.bundle.js"></script>'
    )


def cut_menus(html: str, choices: random.Random) -> str | None:
    """Empty containers take the place of the header, footer and menu, if those hold much of the links."""
    tree = parse(html)
    before = _count_links(tree)
    for tag in ("header", "footer", "nav"):
        if (menu := tree.css_first(tag)) and menu.css_first("a"):
            menu.replace_with(parse(choices.choice(_MENU_SLOTS).format(tag)).tags("div")[0])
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
