"""Empty containers, and how much each looks like a place that a script will fill."""

import math
import re
from collections import Counter
from functools import cached_property

from selectolax.lexbor import LexborNode

from jsgate.features.signals.version_1 import vocabulary
from jsgate.features.signals.version_1.outline import Outline
from jsgate.features.signals.version_1.scripts import Scripts
from jsgate.features.signals.version_1.text import Text
from jsgate.features.signals.version_1.vocabulary import NAMES

# What each sign adds to a container's score. Most sizes follow a logistic fit of which containers
# gained content in rendered pages; a score of EVEN is about an even chance.
WEIGHTS = {
    "id": 0.9,
    "list": 0.7,
    "table_body": 1.2,
    "section": 0.5,
    "main": 2.6,
    "custom": 0.8,
    "mount": 2.6,
    "collection": 0.6,
    "subject": 0.7,
    "boilerplate": 2.3,
    "include": 0.8,
    "sourced": 1.5,
    "fragment": 2.3,
    "waiting": 1.2,
    "remark": 1.4,
    "headed": 0.4,
    "alone": 0.8,
    "named": 0.7,
    "fed": 0.8,
    "named_like_script": 1.4,
    "ornament": -1.8,
    "widget": -1.9,
    "hidden": -0.4,
    "in_dialog": -1.5,
    "in_boilerplate": -0.8,
}
EVEN = 2.2

_LISTS = frozenset({"ul", "ol", "dl", "table", "tbody", "select"})
_SECTIONS = frozenset({"main", "article", "section"})
_BOILERPLATE_TAGS = frozenset({"header", "footer", "nav"})
_PHRASING = frozenset(
    {"span", "strong", "small", "font", "a", "p", "h1", "h2", "h3", "h4", "h5", "h6", "figcaption"}
)
# Angular's outlet stays empty: its content is put beside it.
_NEVER_FILLED = frozenset({"head", "body", "tr", "form", "map", "area", "param", "slot", "router-outlet"})
_GLYPHS = frozenset({"i", "b", "em", "ins", "sup", "sub", "u", "td", "tr", "li"})
_USUAL_MOUNTS = frozenset({"app", "root", "main", "content", "__next", "__nuxt"})
_SOURCE = re.compile(
    r"includ|partial|hx-get|-(?:json|fetch|feed|endpoint|component|react-class|csv|md|markdown|template)\b"
)
_BINDING = re.compile(r"(?:^| )(?:v-|ng-|data-ng-|ui-view|x-text|x-html|data-bind)")
_TRANSLATION = re.compile(r"i18|data-(?:translate|lang|key|t)\b")
_TELLING = NAMES["collection"] | NAMES["subject"] | NAMES["boilerplate"]
_NOT_CONTENT = NAMES["widget"] | NAMES["ornament"]
_MOST_EXAMINED = 40
_MOST_EXAMINED_IF_LONG = 8
_MOST_READ = 120
_ANCESTORS = 5
_LEAST_STAND_IN = 0.3
_MOST_FOR_DATA = 2
_FEW_WORDS = 25


class ScoredContainers:
    def __init__(self, outline: Outline, text: Text, scripts: Scripts) -> None:
        self.scores: list[float] = []
        """For each empty container, the sum of the signs that it awaits content; highest first."""
        self.counts: Counter[str] = Counter()
        """How many containers show each sign, ornaments and widgets aside."""
        self.marks: list[str] = []
        """Tags, ids and attribute names, for fingerprints."""
        self._text, self._scripts = text, scripts
        self._dialogs: dict[int, bool] = {}
        loading = set(text.notices["loading"])
        waiting = {at: node for node, at in outline.brief if at in loading or _trails_off(outline.pieces[at])}
        for at, node in waiting.items():
            self._examine(node, node.attributes, at, innermost=True, waiting=True)
        headed = [
            (node, at + 1, True)
            for node, at in outline.brief
            if at in text.headings and text.ends_section(at + 1)
        ]
        self._examine_distinct(outline.empty[:_MOST_READ] + headed)
        stand_ins = self._stand_ins(outline, len(set(text.loading_places) - waiting.keys()))
        self.scores += [EVEN + min(amount, 2) for amount in stand_ins if amount >= _LEAST_STAND_IN]
        self.scores.sort(reverse=True)

    def expect_data(self, unshown: float) -> None:
        """Prose that the page holds only as data is most likely meant for its likeliest container."""
        if unshown <= 1:
            return
        if self._text.main_words < _FEW_WORDS / 2 and max(self.scores, default=0) < EVEN:
            self.scores.insert(0, EVEN)
        if self.scores and self.scores[0] > 0:
            self.scores[0] += min(math.log2(unshown), _MOST_FOR_DATA)

    @cached_property
    def expected(self) -> float:
        """About how many of the containers will be filled."""
        return sum([1 / (1 + math.exp(EVEN + 1 - score)) for score in self.scores])

    def dismiss(self) -> None:
        """What they await stands elsewhere in the page."""
        self.scores.clear()
        self.counts.clear()

    def _stand_ins(self, outline: Outline, loading_notices: int) -> tuple[float, ...]:
        """How much there is of each thing that marks a place for content as surely as an empty container."""
        text, counts = self._text, self.counts
        builds = self._scripts.counts["bundle"] > 0 or self._scripts.does["markup"] > 0
        return (
            loading_notices,
            counts["skeleton"],
            (counts["bound"] + counts["translated"]) / 2,
            20 * text.mustaches / (text.words + 20),
            4 * counts["blank_text"] / (text.words + 20),
            counts["spinner"] > 0 and text.words < _FEW_WORDS,
            bool(text.notices["javascript"]) and text.main_words < _FEW_WORDS,
            sum("x-for" in node.attrs for node in outline.templates[:20]),
            2 * (text.words == 0 or (text.main_pieces == 0 and builds)),
        )

    def _examine_distinct(self, candidates: list[tuple[LexborNode, int, bool]]) -> None:
        seen: set[tuple[int | str | None, ...]] = set()
        most = _MOST_EXAMINED_IF_LONG if self._text.is_long else _MOST_EXAMINED
        for node, at, innermost in candidates:
            tag = node.tag
            # However many came before it, the page's main element or mount node must not be passed over.
            if tag in _GLYPHS or (len(seen) >= most and tag != "main" and node.id not in _USUAL_MOUNTS):
                continue
            attributes = node.attributes
            alike = (node.tag_id, *attributes.values())
            if alike not in seen:
                seen.add(alike)
                self._examine(node, attributes, at, innermost, waiting=False)

    def _examine(
        self, node: LexborNode, attributes: dict[str, str | None], at: int, innermost: bool, *, waiting: bool
    ) -> None:
        counts, tag = self.counts, (node.tag or "")[:80]
        name = (attributes.pop("id", None) or "")[:80]
        classes = (attributes.pop("class", None) or "")[:120]
        style = attributes.pop("style", None) or ""
        others = " ".join(attributes)
        custom = "-" in tag
        if name or custom or others:
            self.marks.append(vocabulary.mark_of(tag, name, attributes))
        if others:
            counts["bound"] += bool(_BINDING.search(others))
            counts["translated"] += bool(_TRANSLATION.search(others))
        own = vocabulary.tokens_of(f"{name} {tag}" if custom else name)
        words = own | vocabulary.tokens_of(classes)
        if not words.isdisjoint(NAMES["waiting"]):
            counts["spinner" if words.isdisjoint(NAMES["skeleton"]) else "skeleton"] += 1
        if tag in _PHRASING:
            counts["blank_text"] += tag[0] in "ph" and bool(name or others)
            counts["field"] += bool(name) and words.isdisjoint(_NOT_CONTENT)
            return
        sourced = bool(others and _SOURCE.search(others))
        remark = at in self._text.remarks
        structural = tag in _LISTS or tag in _SECTIONS or tag in _BOILERPLATE_TAGS
        telling = innermost and (remark or not words.isdisjoint(_TELLING))
        if tag in _NEVER_FILLED or not (name or custom or structural or sourced or telling):
            return
        own = own or words
        if not (name or structural or sourced or own.isdisjoint(_NOT_CONTENT)):
            return
        named = bool(name) and self._scripts.mentions(name)
        signs = {
            "id": bool(name),
            "list": tag in _LISTS,
            "table_body": tag == "tbody",
            "section": tag in _SECTIONS,
            "main": tag == "main" or attributes.get("role") == "main",
            "custom": custom,
            "mount": bool(name or custom) and vocabulary.names_a_mount(own),
            "collection": not words.isdisjoint(NAMES["collection"]),
            "subject": not words.isdisjoint(NAMES["subject"]),
            "boilerplate": vocabulary.names_boilerplate(own)
            if name or custom
            else tag in _BOILERPLATE_TAGS and own <= NAMES["boilerplate"],
            "include": bool(name) and not own.isdisjoint(NAMES["include"]),
            "fragment": sourced and any(".htm" in (value or "") for value in attributes.values()),
            "sourced": sourced,
            "waiting": waiting or "aria-busy" in attributes,
            "remark": remark,
            "headed": at - 1 in self._text.headings or at - 2 in self._text.headings,
            "alone": at - 1 in self._text.headings and self._text.ends_section(at),
            "named": named,
            "fed": named and bool(self._scripts.does["fetch"] and self._scripts.does["write"]),
            "named_like_script": not words.isdisjoint(self._scripts.names),
            "ornament": not own.isdisjoint(NAMES["ornament"]) or "background" in style,
            "widget": not own.isdisjoint(NAMES["widget"]),
            "hidden": "hidden" in others or "none" in style or not words.isdisjoint(NAMES["hidden"]),
            "in_boilerplate": self._text.inside_boilerplate(at),
        }
        shown = [sign for sign, present in signs.items() if present]
        if not (signs["ornament"] or signs["widget"]):
            if self._in_dialog(node):
                shown.append("in_dialog")
            else:
                counts.update([*shown, "open"])
        self.scores.append(sum([WEIGHTS[sign] for sign in shown]))

    def _in_dialog(self, node: LexborNode) -> bool:
        """Whether the container lies in a dialog, a form or the like, which only a visitor's action fills."""
        parent = node.parent
        for _ in range(_ANCESTORS):
            if parent is None or not parent.is_element_node or parent.tag in ("body", "main"):
                break
            dialog = self._dialogs.get(parent.mem_id)
            if dialog is None:
                words = vocabulary.tokens_of(f"{parent.id or ''} {parent.attrs.sget('class')}"[:120])
                dialog = parent.tag in ("dialog", "form") or not words.isdisjoint(NAMES["dialog"])
                self._dialogs[parent.mem_id] = dialog
            if dialog:
                return True
            parent = parent.parent
        return False


def _trails_off(piece: str) -> bool:
    """A few words and an ellipsis mean "wait" in any language."""
    return len(piece) < 30 and piece.endswith(("...", "…"))
