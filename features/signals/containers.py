"""Empty containers, and the signs that each one shows of being a place that a script will fill."""

import re
from collections import Counter
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jsgate.features.signals import vocabulary
from jsgate.features.signals.fingerprints import mark_of
from jsgate.features.signals.outline import CONTROL, Outline
from jsgate.features.signals.scripts import Scripts
from jsgate.features.signals.text import PageText

_LISTS = frozenset({"ul", "ol", "dl", "table", "tbody"})
_MENU_TAGS = frozenset({"header", "footer", "nav"})
_STRUCTURAL = _LISTS | _MENU_TAGS | {"article", "section"}
_PHRASING = frozenset({"span", "a", "p", "h1", "h2", "h3", "h4", "h5", "h6", "figcaption", "dt", "dd"})
# Angular's outlet stays empty: its content is put beside it.
_NEVER_FILLED = frozenset({"head", "body", "form", "map", "slot", "router-outlet", "dialog", "figure"})
# Attributes that say where an element's content comes from: a file, a component, a binding or a translation.
_SOURCE = re.compile(
    r"includ|partial|hx-get|data-(?:json|fetch|feed|endpoint|component|react-class|csv|md|markdown|template)\b|"
    r"(?:^| )(?:v-|ng-|data-ng-|ui-view|x-text|x-html|data-bind)|i18|data-(?:translate|lang|key|t)\b"
)
_PLURAL = re.compile(r"[a-z]{2}[^\W\dsu_]s(?![a-z])")
# What a build tool makes of a name: digits among letters, and no word.
_HASHED = re.compile(r"(?=.*\d)(?!.*[g-z]{2}[a-z]{3})(?:[a-z]{0,3}[_-])?[a-zA-Z\d]{5,}")
_NOT_CONTENT = vocabulary.WIDGET | vocabulary.ORNAMENT
_CONTENT = vocabulary.COLLECTION | vocabulary.SUBJECT
_MOST_READ = 400
_ANCESTORS = 4
_FEW_PIECES = 12
_MOST_READ_IF_LONG = 15


class Container(NamedTuple):
    node: LexborNode
    at: int
    """The place of the piece that follows it, or of its loading notice."""
    signs: set[str]
    words: frozenset[str] = frozenset()
    """The words in its id and classes."""
    notice: str = ""
    """What it holds in the meantime."""


class Containers:
    def __init__(self, outline: Outline, text: PageText, scripts: Scripts) -> None:
        self.open: list[Container] = []
        """Those that may await content, the one with the most signs first. Ornaments and widgets are left out."""
        self.counts: Counter[str] = Counter()
        """How many of them show each sign; and how many spinners there are."""
        self.marks: list[str] = []
        """Tags, ids and attribute names, for fingerprints."""
        self._outline, self._text, self._scripts = outline, text, scripts
        self._dialogs: dict[int, bool] = {}
        self._examine_empty()
        self._examine_brief()
        self._examine_streamed()
        self.open.sort(key=lambda container: -len(container.signs))
        self.counts.update([sign for container in self.open for sign in container.signs])
        self.counts["open"] = len(self.open)

    def dismiss(self) -> None:
        """What they await stands elsewhere in the page."""
        self.open.clear()
        self.counts.clear()

    def _examine_empty(self) -> None:
        seen: set[tuple[int | str | None, ...]] = set()
        most = _MOST_READ_IF_LONG if self._outline.is_long else _MOST_READ
        for (node, at, _), in_boilerplate in zip(self._outline.empty, self._text.around.empty, strict=True):
            if in_boilerplate and not node.id:
                continue
            attributes = node.attributes
            if (alike := (node.tag_id, *attributes.values())) not in seen:
                seen.add(alike)
                self._examine(node, attributes, at, bool(in_boilerplate))
                if len(seen) >= most:
                    break

    def _examine_brief(self) -> None:
        """An element that holds only a loading notice, a `{{ }}` placeholder or a heading is as good as empty."""
        text = self._text
        waiting = {*text.notices["loading"], *text.placeholders}
        if not (places := waiting.union(text.bare_headings)):
            return
        # Of the elements around one piece, the innermost with an id stands for all.
        holders: dict[int, LexborNode] = {}
        for node, at in self._outline.brief:
            if (
                at in places
                and node.tag != "body"
                and (at not in holders or (node.id and not holders[at].id))
            ):
                holders[at] = node
        # A notice that opens a full page is a splash screen over it.
        splash = text.places[:2] if len(text.places) > _FEW_PIECES else []
        for at, node in list(holders.items())[:_MOST_READ]:
            if at in waiting and at not in splash:
                self._examine(node, node.attributes, at, notice=self._outline.pieces[at])
            elif node.id and node.tag not in _PHRASING and at not in waiting:
                self._examine(node, node.attributes, at + 1)

    def _examine_streamed(self) -> None:
        """React streams a placeholder `B:1` and later its content `S:1`. One that never came is left to script."""
        waiting = [
            (node, at)
            for node, at in self._outline.templates[:_MOST_READ]
            if (node.id or "").startswith("B:")
        ]
        if not waiting:
            return
        came = {node.id for node in waiting[0][0].parser.css('[id^="S:"]')}
        missing = [(node, at) for node, at in waiting if f"S{(node.id or '')[1:]}" not in came]
        if not missing:
            self.dismiss()
        self.open += [Container(node, at, {"id", "waiting", "sourced"}) for node, at in missing]

    def _examine(
        self,
        node: LexborNode,
        attributes: dict[str, str | None],
        at: int,
        in_boilerplate: bool = False,
        notice: str = "",
    ) -> None:
        counts, tag = self.counts, (node.tag or "")[:80]
        name = (attributes.pop("id", None) or "")[:80]
        classes = (attributes.pop("class", None) or "")[:120]
        style = attributes.pop("style", None) or ""
        others = " ".join(attributes)
        custom = "-" in tag
        if name or custom or others:
            self.marks.append(mark_of(tag, name, attributes))
        own = vocabulary.tokens_of(f"{name} {tag}" if custom else name)
        if in_boilerplate:
            counts["menu"] += tag in ("ul", "nav") or vocabulary.names_boilerplate(own)
            return
        words = own | vocabulary.tokens_of(classes)
        waiting = bool(notice)
        if not words.isdisjoint(vocabulary.WAITING):
            counts["spinner"] += 1
            waiting = waiting or not words.isdisjoint(vocabulary.SKELETON)
        sourced = bool(others and _SOURCE.search(others))
        if tag in _PHRASING and not (waiting or sourced):
            return
        comment = at in self._text.filling_comments
        is_main = tag == "main" or attributes.get("role") == "main"
        marked = bool(name or custom or sourced or waiting or comment or is_main)
        if tag in _NEVER_FILLED or not (marked or tag in _STRUCTURAL or not words.isdisjoint(_CONTENT)):
            return
        own = own or words
        widget = not own.isdisjoint(_NOT_CONTENT) or (
            own.isdisjoint(_CONTENT) and not words.isdisjoint(vocabulary.WIDGET)
        )
        if (widget and not notice and "includ" not in others) or "background" in style:
            return
        if (name and tag in _MENU_TAGS) or (
            vocabulary.names_boilerplate(own)
            if name or custom
            else tag in _MENU_TAGS and own <= vocabulary.BOILERPLATE
        ):
            self.open.append(Container(node, at, {"menu", *["id"] * bool(name), *["sourced"] * sourced}))
            return
        headed = self._text.heading_before(at) is not None
        hidden = "hidden" in others or "none" in style or not words.isdisjoint(vocabulary.HIDDEN)
        if hidden or not (marked or headed) or self._in_dialog(node):
            return
        signs = {
            "id": bool(name),
            "hashed": bool(_HASHED.fullmatch(name)),
            "main": is_main,
            "mount": bool(name or custom) and vocabulary.names_a_mount(own),
            "listing": tag in _LISTS
            or not words.isdisjoint(vocabulary.LISTING)
            or bool(_PLURAL.search(name)),
            "subject": not words.isdisjoint(vocabulary.SUBJECT),
            "sourced": sourced,
            "waiting": waiting or "aria-busy" in attributes,
            "comment": comment,
            "headed": headed,
            "after_control": at > 0 and self._outline.kinds[at - 1] == CONTROL,
            "named_by_code": (named := bool(name) and self._scripts.mentions(name)),
            "fetched": named and bool(self._scripts.does["fetch"] and self._scripts.does["write"]),
            "named_like_script": not words.isdisjoint(self._scripts.names),
        }
        self.open.append(
            Container(node, at, {sign for sign, present in signs.items() if present}, words, notice)
        )

    def _in_dialog(self, node: LexborNode) -> bool:
        """Whether the container lies in a pop-up or the like, which only a visitor's action fills."""
        parent = node.parent
        for _ in range(_ANCESTORS):
            if parent is None or not parent.is_element_node or parent.tag in ("body", "main"):
                break
            dialog = self._dialogs.get(parent.mem_id)
            if dialog is None:
                words = vocabulary.tokens_of(f"{parent.id or ''} {parent.attrs.sget('class')}"[:120])
                dialog = parent.tag == "dialog" or not words.isdisjoint(vocabulary.DIALOG)
                self._dialogs[parent.mem_id] = dialog
            if dialog:
                return True
            parent = parent.parent
        return False
