"""The signals: the numbers that the model reads from a page's static HTML.

`jsgate.features.extract.extract(html)` returns them all. Stored models and tables know a signal by its name, so a
name always means the same computation, and a better one takes a new name. A signal is a count or a ratio of counts;
yes is 1 and no is 0. Status, headers and host names are never signals, and the page's URL only serves to tell its own
scripts from those of third parties.

- **Boilerplate** is known by its structure, never by a class, an id or a phrase. It is headers, footers, navigation,
  sidebars, dialogs and forms, by tag or by role. It is also any element with little prose that is mostly short links,
  ends in a copyright line, or is one sentence with its buttons. The rest is **content**.
- **Main text** is the writing in the content, less short links and buttons. It includes declarative shadow DOM and
  hidden streamed segments. A copy of the page in `noscript` takes its place.
- An **open container** is an element of the content that holds nothing, or only a loading notice, a `{{ }}`
  placeholder or a heading. It has an id, a source or another **sign** of a purpose, and is no ornament or widget.
- A **gap** is an open container other than a menu, a table with a head and no rows, a server island, or prose that a
  script streams in.
- A word is a run between spaces, and a letter of a script written without spaces is half a word. A long text is
  sampled, so the label's count of words is more exact.
- "For each 100 words" divides by the words of main text plus 100, so that an empty page has a value too.
- Reading stops once it has passed both 600 nodes and 3,000 letters of sentences outside headers, footers, navigation,
  sidebars and dialogs, or after 50,000 nodes. Script files are counted to the end of the page.
"""

from collections.abc import Callable
from typing import NamedTuple

from jsgate.features.signals import findings
from jsgate.features.signals.findings import Finding
from jsgate.features.signals.gaps import ANNOUNCING
from jsgate.features.signals.outline import ENOUGH_LINKS, HEADING, LONG_LINK, MENU_LINK, SENTENCE
from jsgate.features.signals.survey import Survey

Compute = Callable[[Survey], float]


class Signal(NamedTuple):
    name: str
    meaning: str
    compute: Compute
    finding: Finding | None = None
    """The sentence about the page that stands for this signal in an explanation."""


def _about(finding: Finding, *signals: tuple[str, str, Compute]) -> tuple[Signal, ...]:
    return tuple(Signal(*signal, finding) for signal in signals)


def _per_word(compute: Compute) -> Compute:
    """A render must add more to a longer page, so the same evidence counts for less there."""
    return lambda page: 100 * compute(page) / (page.content.main_words + 100)


def _per_link(compute: Compute, most: int = ENOUGH_LINKS) -> Compute:
    return lambda page: count / (min(page.links, most) + 3) if (count := compute(page)) else 0


def _pieces(*kinds: int) -> Compute:
    return lambda page: sum(map(page.content.kinds.count, kinds))


def _containers(sign: str) -> Compute:
    return lambda page: page.containers.counts[sign]


def _containers_with(*signs: str) -> Compute:
    wanted = frozenset(signs)
    return lambda page: sum([wanted <= container.signs for container in page.containers.open])


def _places(page: Survey) -> int:
    return len({container.at for container in page.containers.open})


def _announced(page: Survey) -> int:
    return sum([not container.signs.isdisjoint(ANNOUNCING) for container in page.containers.open])


def _announced_gaps(page: Survey) -> int:
    return sum([gap.is_announced for gap in page.gaps])


def _clearest_gap(page: Survey) -> int:
    return page.gaps[0].signs if page.gaps else 0


def _scripted_menus(page: Survey) -> int:
    return len(page.fingerprints.scripted_menus)


def _menu_loads(page: Survey) -> int:
    return (
        page.scripts.counts["boilerplate"] + page.scripts.does["include"] + page.containers.counts["includes"]
    )


def _scripts(*traits: str) -> Compute:
    return lambda page: sum(map(page.scripts.counts.__getitem__, traits))


def _code(action: str) -> Compute:
    return lambda page: page.scripts.does[action]


def _family(family: str) -> Compute:
    return lambda page: family in page.fingerprints.families


# fmt: off
FAMILIES: dict[str, tuple[Signal, ...]] = {
    "Text ratio": _about(
        findings.main_text,
        ("content_words", "Words of main text", lambda p: p.content.main_words),
        ("core_words", "Words of main text in <main> or, without one, from the first heading on",
         lambda p: p.content.core_words),
        ("inner_words", "Words of main text outside its first and last sentences",
         lambda p: p.content.inner_words),
        ("sentences", "Runs of main text as long as a sentence", _pieces(SENTENCE)),
        ("content_pieces", "Texts, links, images and controls in the content", lambda p: len(p.content.kinds)),
        ("content_headings", "Headings in the content", _pieces(HEADING)),
        ("bare_heading_share", "Share of the content's headings that have nothing under them",
         lambda p: len(p.content.bare_headings) / (p.content.kinds.count(HEADING) + 2)),
        ("content_links", "Links in the content", _pieces(MENU_LINK, LONG_LINK)),
        ("blank_page", "No text, link, image or control at all", lambda p: not (p.outline.pieces or p.has_copy)),
        ("long_page", "So much text that only the start of the page is read", lambda p: p.outline.is_long),
        ("has_h1", "A top-level heading", lambda p: bool(p.outline.titles)),
        ("main_element_pieces", "Texts, links, images and controls in <main>, its menus included",
         lambda p: main.end - main.start if (main := p.content.around.main) else 0),
    ) + _about(
        findings.form,
        ("form_controls", "Controls in forms that stand in <main> or right under the top heading",
         lambda p: p.content.form_controls),
    ),
    "Empty containers": _about(
        findings.containers,
        ("open_containers", "Containers that may await content", _containers("open")),
        ("open_per_word", "Open containers for each 100 words", _per_word(_containers("open"))),
        ("open_places", "Places in the text where open containers stand", _places),
        ("places_per_word", "Places where open containers stand, for each 100 words", _per_word(_places)),
        ("blank_elements", "Empty elements in the content, identical ones counted once",
         lambda p: p.containers.blank),
        ("open_share", "Share of the content's empty elements that are open containers",
         lambda p: len(p.containers.open) / (p.containers.blank + 3)),
        ("open_with_id", "Open containers with an id", _containers("id")),
        ("open_mounts", "Open mount nodes, such as #root or <app-root>", _containers("mount")),
        ("mount_per_word", "An open mount node or <main>, for each 100 words",
         _per_word(lambda p: bool(p.containers.counts["main"] or p.containers.counts["mount"]))),
        ("listings_per_word", "Open containers with an id that are, or are named like, lists, for each 100 words",
         _per_word(_containers_with("id", "listing"))),
        ("subjects_per_word", "Open containers with an id, named for news, products or the like, for each 100 words",
         _per_word(_containers_with("id", "subject"))),
        ("headed_per_word", "Open containers with an id that follow a heading, for each 100 words",
         _per_word(_containers_with("id", "headed"))),
        ("hashed_per_word", "Open containers whose id is a hash and tells nothing, for each 100 words",
         _per_word(_containers("hashed"))),
        ("headed_listings", "Open lists with an id that follow a heading", _containers_with("id", "headed", "listing")),
        ("headed_share", "Open containers that follow a heading, for each heading",
         lambda p: p.containers.counts["headed"] / (p.content.kinds.count(HEADING) + 2)),
        ("announced_containers",
         "Open containers with a loading notice, a comment, a source, a script of their name or code that fetches",
         _announced),
        ("announced_per_word", "Open containers that the page says will be filled, for each 100 words",
         _per_word(_announced)),
        ("waiting_per_word", "Loading notices, skeletons and {{ }} placeholders for each 100 words",
         _per_word(_containers("waiting"))),
        ("coded_per_word", "Open containers that inline code names, for each 100 words",
         _per_word(_containers("named_by_code"))),
        ("tucked_per_word", "Empty containers named for content that are hidden or in boilerplate, for each 100 words",
         _per_word(_containers("tucked_away"))),
        ("fields_per_word", "Empty headings, paragraphs and spans with an id, for each 100 words",
         _per_word(_containers("field"))),
        ("open_after_control", "Open containers right after an input or a button", _containers("after_control")),
        ("announced_gaps_per_word", "Gaps that the page says will be filled, for each 100 words",
         _per_word(_announced_gaps)),
        ("clearest_gap", "The most signs of awaiting content that one gap shows", _clearest_gap),
        ("clearest_gap_per_word", "The most signs that one gap shows, for each 100 words", _per_word(_clearest_gap)),
        ("gap_signs_per_word", "The signs that all gaps show, for each 100 words",
         _per_word(lambda p: sum([gap.signs for gap in p.gaps]))),
    ) + _about(
        findings.spinner,
        ("spinner_per_word", "A spinner, for each 20 words",
         lambda p: 20 * bool(p.containers.counts["spinner"]) / (p.content.main_words + 20)),
    ) + _about(
        findings.menus,
        ("menu_slots", "Empty headers, footers and menus", _containers("menu")),
        ("menu_slots_per_link", "Empty headers, footers and menus, for each link in the page",
         _per_link(_containers("menu"))),
        ("menu_scripts_per_link", "Scripts named for a menu, and fragments to be loaded, for each link in the page",
         _per_link(_menu_loads)),
        ("scripted_menus", "Menus that a known documentation tool draws by script", _scripted_menus),
        ("scripted_menus_per_link", "Menus that a known tool draws by script, for each link in the page",
         _per_link(_scripted_menus, most=2 * ENOUGH_LINKS)),
    ),
    "Script density": _about(
        findings.script_files,
        ("working_scripts", "Scripts that run and are no trackers, up to 3",
         lambda p: min(3, p.scripts.counts["runnable"] - p.scripts.counts["tracker"])),
        ("own_scripts", "Script files from the page's own site", _scripts("own")),
        ("bundles", "Script bundles from a build tool", _scripts("bundle")),
        ("custom_per_word", "Script files written for the site, for each 100 words", _per_word(_scripts("custom"))),
        ("loader_scripts", "Scripts named like a loader of data or components", _scripts("loader")),
        ("loaders_per_word", "Scripts named for loading, a subject or a menu, and data libraries, for each 100 words",
         _per_word(_scripts(*findings.LOADING))),
    ) + _about(
        findings.inline_code,
        ("own_code_scripts", "Inline scripts that are no tracker, state or minified library", _scripts("own_code")),
        ("own_code_size", "Bytes of inline code that is no tracker, state or minified library",
         lambda p: len(p.scripts.code)),
        ("code_fetches", "Data requests in inline code", _code("fetch")),
        ("code_includes", "HTML fragments that inline code loads", _code("include")),
        ("code_writes", "Writes to the DOM in inline code", _code("write")),
        ("code_renders", "Functions of inline code named for rendering or loading", _code("render")),
        ("markup_per_word", "Tags in inline code for each 100 words", _per_word(_code("markup"))),
        ("redirect_per_word", "A redirect in inline code, for each 20 words",
         lambda p: 20 * bool(p.scripts.does["redirect"]) / (p.content.main_words + 20)),
    ),
    "Framework fingerprints": _about(
        findings.frameworks,
        ("client_framework", "A framework that usually renders in the browser", _family("client")),
        ("hybrid_framework", "A framework that renders on either side", _family("hybrid")),
        ("site_generator", "A static site generator", _family("generator")),
        ("cms", "A content management system or site builder", _family("cms")),
        ("prerendered", "The framework's mark of a page rendered on the server", lambda p: p.fingerprints.prerendered),
        ("framework_shell", "The framework's mark of rendering left to the browser", lambda p: p.fingerprints.shell),
    ),
    "Noscript content": _about(
        findings.noscript,
        ("noscript_asks_for_js", "A request for JavaScript in <noscript>",
         lambda p: p.noscript.asks_for_js and not p.has_copy),
        ("notice_per_word", "A request for JavaScript in the main text, for each 20 words",
         lambda p: 20 * bool(p.content.notices["javascript"]) / (p.content.main_words + 20)),
        ("noscript_copy", "A copy of the page in <noscript>", lambda p: p.has_copy),
    ),
    "Embedded state": _about(
        findings.embedded,
        ("unshown_per_word", "Words of prose in scripts that a short page does not show, for each word of main text",
         lambda p: p.unshown.words / (p.content.main_words + 30)),
    ),
}
# fmt: on

SIGNALS = tuple(signal for family in FAMILIES.values() for signal in family)
RETIRED = frozenset(
    """
    announced_containers announced_per_word code_includes code_renders code_writes coded_per_word fields_per_word
    headed_listings headed_share inner_words loader_scripts markup_per_word noscript_copy open_after_control
    open_containers open_per_word open_places open_with_id own_scripts places_per_word redirect_per_word
    subjects_per_word tucked_per_word
    """.split()  # noqa: SIM905
)
"""The names of the signals that training leaves out. They stay declared, for the stored models that read them."""
