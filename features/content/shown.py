"""Reduces a page's tree to what a visitor can read: shadow roots go in place, and code and controls go."""

import re

import turbohtml
from turbohtml import Document, Element, Node, Text

from jsgate.features.html.document import parse
from jsgate.features.html.limits import check_shape

_NEVER_TEXT = (
    "script, style, title, svg, iframe, noembed, noframes, canvas, audio, video, "
    "input, select, datalist, textarea, progress, meter, rp"
)
_SHADOW_ROOTS = "template[shadowrootmode], template[shadowroot]"
_MANY_TAGS = 10_000
_MAX_DEPTH_OF_MANY = 100
_TEMPLATE_TAG = re.compile(rb"(</?)template", re.I)
_MAX_NOSCRIPTS = 200
# A notice names the language, which is written alike everywhere, or the browser.
_NAMES_SCRIPT = re.compile(r"java\s?script|\bjs\b|browser", re.I)
_MAX_NOTICE_CHARS = 400


def parse_tree(markup: bytes) -> Document:
    """The tree that a browser with scripting on would build from UTF-8, or `LimitError`."""
    if markup.count(b"<") > _MANY_TAGS:
        markup = _within_depth(markup)
    else:
        check_shape(markup)
    text = markup.decode("utf-8", "replace")
    return turbohtml.parse(text, scripting=True, positions=False, allow_declarative_shadow_roots=False)


def _within_depth(markup: bytes) -> bytes:
    """The page with its deepest parts as plain text, or `LimitError`. turbohtml's time is tags times depth."""
    tree = parse(_TEMPLATE_TAG.sub(rb"\1div", markup))  # A selector does not look into a template.
    tree.strip_tags(["script", "style"])
    too_deep = tree.css(":root" + " > *" * _MAX_DEPTH_OF_MANY)
    for node in too_deep:
        node.replace_with(node.text(separator=" "))
    return (tree.html or "").encode() if too_deep else markup


def text_length(node: Node) -> int:
    """In characters other than white space."""
    return len("".join(node.text.split()))


def keep_what_is_shown(body: Element, *, rendered: bool) -> None:
    _place_shadow_roots(body)
    _spell_out_marks(body)
    body.remove(f"{_NEVER_TEXT}, template")
    noscripts = [] if rendered else [(each, each.text) for each in body.select("noscript")[:_MAX_NOSCRIPTS]]
    for noscript, _ in noscripts:
        noscript.clear()
    if noscripts:
        _place_noscript_copies(body, noscripts)
    body.remove("noscript")


def _spell_out_marks(body: Element) -> None:
    """A tick is often all that a table's cell holds, and a box that cannot be changed marks a task."""
    for box in body.select("input[type=checkbox][disabled]"):
        box.replace_with(Text("☑ " if "checked" in box.attrs else "☐ "))
    for icon in body.select(":is(svg, i:empty, span:empty)[aria-label]"):
        if (cell := icon.closest("td, a, button")) and cell.tag == "td":
            icon.replace_with(Text(f" {icon.attr('aria-label')} "))


def _place_shadow_roots(body: Element) -> None:
    """Each host's children become its shadow root's, and its own children go to their slots."""
    # Only a host's first root counts. Inner hosts come first, so that an outer one moves them whole.
    roots = {template.parent: template for template in reversed(body.select(_SHADOW_ROOTS))}
    for host, template in roots.items():
        if not isinstance(host, Element):
            continue
        root = Element("span", children=[child for content in template for child in content])
        template.extract()
        slots: dict[str, Element] = {}
        for slot in root.select("slot"):
            slots.setdefault(slot.attr("name") or "", slot)
            slot.tag = "span"  # An outer host must not take it for one of its own.
        assigned: dict[str, list[Node]] = {}
        for child in list(host):
            name = child.attr("slot") if isinstance(child, Element) else None
            assigned.setdefault(name or "", []).append(child.extract())
        for name in slots.keys() & assigned.keys():
            slots[name].clear()
            slots[name].extend(assigned[name])
        host.append(root)


def _place_noscript_copies(body: Element, noscripts: list[tuple[Element, str]]) -> None:
    """Some sites put the whole page in `noscript`. It counts where it has more to say than the rest."""
    rest = text_length(body)
    for noscript, markup in noscripts:
        if (
            len(markup) > rest
            and noscript.parent
            and (copy := parse_tree(f"<body>{markup}".encode()).select_one("body"))
        ):
            copy.remove(f"{_NEVER_TEXT}, template, noscript")
            length = text_length(copy)
            is_notice = (
                length <= _MAX_NOTICE_CHARS and _NAMES_SCRIPT.search(copy.text) and not _has_page(copy)
            )
            if length > rest and not is_notice:
                copy.tag = "div"
                noscript.replace_with(copy)


def _has_page(copy: Element) -> bool:
    return copy.select_one("main, [role=main], article") is not None
