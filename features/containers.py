"""Empty containers, and how much each looks like a place that a script will fill."""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from jsgate.features import vocabulary
from jsgate.features.outline import Outline
from jsgate.features.phrases import PHRASES, Lexicon, folded
from jsgate.features.scripts import Scripts
from jsgate.features.text import PageText

_LISTS = frozenset({"ul", "ol", "dl", "table", "tbody"})
_SECTIONS = frozenset({"main", "article", "section"})
_FRAMES = frozenset({"header", "footer", "nav", "aside"})
_INLINE = frozenset(
    {"span", "i", "b", "em", "strong", "small", "ins", "sup", "sub", "u", "font", "p", "li", "td"}
)
_NEVER = frozenset({"head", "body", "tr", "form", "map", "area", "param", "path", "use", "progress"})
_SOURCE = re.compile(
    r"includ|partial|(?:^|-)(?:src|source|url|json|load|fetch|feed|endpoint|component|list|render)|hx-get"
)
_BINDING = ("v-", "ng-", "x-text", "x-html", "data-bind", "data-ng-", ":", "ui-view")
_TRANSLATED = ("data-i18n", "data-translate", "data-lang", "data-key", "data-t", "i18n")
_EXAMINED = 120
_ANCESTORS = 6

COMMENTS = Lexicon(
    {
        "filled": (
            "dynamic|javascript| js|.js|populat|inject|inserted|loaded|rendered|generated|filled|will be|will go|"
            "go here|goes here|json|dinámic|dinamic|dynamiq|dynamisch|cargar|carregad|динамич|загруж|动态|動態|動的|동적"
        )
    }
)


class Containers:
    """`scores` holds one figure for each empty container: the sum of the signs that it awaits content."""

    def __init__(self, outline: Outline, text: PageText, scripts: Scripts) -> None:
        self._text, self._scripts = text, scripts
        self._headings = set(outline.headings)
        self._remarks = {
            at
            for remark, at in outline.comments[:300]
            if 8 < len(remark) < 160 and COMMENTS.find(folded(remark))
        }
        self._aside: dict[int, bool] = {}
        self.counts: Counter[str] = Counter()
        self.marks: list[str] = []
        self.scores: list[float] = []
        self.rows: list[dict] = []
        seen: set[tuple[str | None, ...]] = set()
        waiting = [
            (node, at, False)
            for node, at in outline.brief[:200]
            if len(piece := outline.pieces[at].strip()) < 80 and "loading" in PHRASES.find(folded(piece))
        ]
        self._waiting = {node.mem_id for node, _, _ in waiting}
        for node, at, innermost in waiting + outline.empty:
            tag = node.tag or ""
            if tag in _NEVER:
                continue
            attributes = node.attributes
            key = (tag, *attributes.values())
            if key not in seen:
                seen.add(key)
                self._examine(node, tag, attributes, at, innermost)
                if len(seen) == _EXAMINED:
                    break
        self.scores.sort(reverse=True)

    def _examine(
        self, node: LexborNode, tag: str, attributes: dict[str, str | None], at: int, innermost: bool
    ) -> None:
        counts = self.counts
        name, classes = (attributes.pop("id", None) or "")[:80], (attributes.pop("class", None) or "")[:120]
        style = attributes.pop("style", None) or ""
        custom = "-" in tag
        others = " ".join(attributes)
        if name or custom or others:
            self.marks.append(f"<{tag} #{name} [{' ['.join(attributes)} client={attributes.get('client')}")
        if others:
            counts["bound"] += any(key.startswith(_BINDING) for key in attributes)
            counts["translated"] += any(
                key.startswith(_TRANSLATED)
                and key[:7] not in ("data-ta", "data-te", "data-ty", "data-to", "data-ti", "data-th")
                for key in attributes
            )
        own = vocabulary.tokens_of(f"{name} {tag if custom else ''}")
        words = own | vocabulary.tokens_of(classes)
        if words & vocabulary.WAITING:
            counts["skeleton" if words & {"skeleton", "shimmer"} else "spinner"] += 1
        if tag in _INLINE or (len(tag) == 2 and tag[0] == "h"):
            counts["field"] += bool(name) and not words & (vocabulary.WIDGET | vocabulary.ORNAMENT)
            return
        data = vocabulary.tokens_of(others) if others else frozenset()
        sourced = bool(others and _SOURCE.search(others))
        semantic = tag in _LISTS or tag in _SECTIONS or tag in _FRAMES or tag == "select"
        if not (name or custom or semantic or sourced or (innermost and (words | data) & _TELLING)):
            return
        own = own or words | data
        hidden = (
            "hidden" in attributes
            or attributes.get("aria-hidden") == "true"
            or "none" in style
            or bool(words & vocabulary.HIDDEN)
        )
        signs = {
            "id": bool(name),
            "list": tag in _LISTS,
            "section": tag in _SECTIONS,
            "main": tag == "main" or attributes.get("role") == "main",
            "custom": custom,
            "mount": bool(own) and bool(own & vocabulary.MOUNT) and own <= _MOUNTISH,
            "collection": bool((own | words) & vocabulary.COLLECTION),
            "subject": bool((own | words) & vocabulary.SUBJECT),
            "frame": tag in _FRAMES or (bool(own & vocabulary.FRAME) and own <= _FRAMEISH),
            "include": sourced or bool(own & vocabulary.INCLUDE),
            "waiting": node.mem_id in self._waiting or "aria-busy" in attributes,
            "remark": at in self._remarks,
            "headed": at - 1 in self._headings or at - 2 in self._headings,
            "named": bool(name) and self._is_named(name),
            "namesake": bool((own | words) & self._scripts.names),
            "ornament": bool(own & vocabulary.ORNAMENT) or "background" in style,
            "widget": bool(own & vocabulary.WIDGET),
            "hidden": hidden,
            "aside": self._in_widget(node),
            "framed": bool(self._text.in_frame[at] and self._text.in_frame[at - 1]),
            "outer": not innermost,
        }
        score = sum(_WEIGHTS[sign] for sign, present in signs.items() if present)
        self.rows.append({**signs, "node": node})
        self.scores.append(score)
        if not (signs["ornament"] or signs["widget"] or signs["aside"] or hidden):
            counts["open"] += 1
            for sign, present in signs.items():
                counts[sign] += present

    def _is_named(self, name: str) -> bool:
        key, code = folded(name), self._scripts.code
        return key in code and (key + b"'" in code or key + b'"' in code)

    def _in_widget(self, node: LexborNode) -> bool:
        """Whether the container lies in a dialog, a form or the like, which only a visitor's action fills."""
        for _ in range(_ANCESTORS):
            parent = node.parent
            if parent is None or parent.tag in ("body", "main"):
                break
            node = parent
            known = self._aside.get(node.mem_id)
            if known is None:
                attributes = node.attributes
                words = vocabulary.tokens_of(
                    f"{attributes.get('id') or ''} {attributes.get('class') or ''}"[:120]
                )
                known = self._aside[node.mem_id] = node.tag in ("dialog", "form") or bool(words & _DIALOG)
            if known:
                return True
        return False


_DIALOG = frozenset(
    {"modal", "dialog", "popup", "lightbox", "drawer", "cart", "chat", "chatbot", "cookie", "search", "ad"}
)
_TELLING = vocabulary.COLLECTION | vocabulary.SUBJECT | vocabulary.FRAME
_MOUNTISH = vocabulary.MOUNT | {"content", "container", "wrapper", "js", "router", "my"}
_FRAMEISH = (
    vocabulary.FRAME
    | vocabulary.INCLUDE
    | vocabulary.MOUNT
    | {"container", "site", "global", "common", "wrapper", "content", "js", "slot", "top"}
)
_WEIGHTS = {
    "id": 1, "list": 1, "section": 0.5, "main": 2, "custom": 0.5, "mount": 2, "collection": 1, "subject": 1.5, "frame": 2,
    "include": 1, "waiting": 2, "remark": 2, "headed": 1, "named": 1, "namesake": 1.5, "ornament": -2, "widget": -2.5,
    "hidden": -1, "aside": -2.5, "framed": -1, "outer": 0,
}  # fmt: skip
