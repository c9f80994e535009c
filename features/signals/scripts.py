"""A page's scripts: where they come from, what they are called and what their inline code does."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html import trackers
from jsgate.features.html.phrases import Lexicon, folded, tally
from jsgate.features.html.sites import site_of_host
from jsgate.features.signals import vocabulary

_ROLES = (
    ("module", "module$"),
    ("compiled", "babel|jsx"),
    ("classic", "^$|(?:java|ecma|live|j)script|py(?:thon)?$|lazy"),
    ("linked_data", r"ld\+json"),
    ("state", "json"),
    ("template", "templ|html|handlebars|markdown"),
)
_RUNNING = ("classic", "module", "compiled")
_HOST = re.compile(r"\s*(?:https?:)?//([^/:?#]+)")
_BUILD_FOLDERS = frozenset({"_next", "_nuxt", "_astro", "_app"})
_VENDOR_FOLDERS = frozenset(
    {"vendor", "vendors", "lib", "libs", "plugins", "third-party", "site_libs", "node_modules"}
)
# A build tool's word for its output, or a content hash: some digits, or Vite's eight letters of mixed case.
_BUNDLE = re.compile(
    r"chunk|bundle|runtime|"
    r"(?:^|[._-])(?:(?=[a-zA-Z]*\d[a-zA-Z]*\d)[\da-zA-Z]{7,32}|(?=[a-z_]*[A-Z]\w*[A-Z])\w{8})(?:\.min)?\.m?js$"
)
_STATE = re.compile(
    r"\s*+(?:\(?self\.__next_f|(?:window|self)(?:\.|\[[\"'])_\w++[\"'\]]*\s*=\s*(?:[{\[(\"']|JSON\.parse))"
)
_SELF_STARTING = (
    "script, [onload], [onerror], [onpageshow], [onanimationstart], [onanimationend], [autofocus][onfocus], "
    "[open][ontoggle], iframe[srcdoc], iframe[src^='javascript:' i]"
)
_STARTERS = Lexicon({"any": "script|onload|onerror|onpageshow|onanimation|onfocus|ontoggle|iframe"})
# Only the start of a long script is read, since the rest is usually data or a library.
_READ_PER_SCRIPT = 30_000
_READ_PER_PAGE = 60_000
_SNIPPET = 2500

ADDRESSES = Lexicon(
    {
        "tracker": trackers.SCRIPT_ADDRESSES,
        "data_library": (
            "firebase|supabase|papaparse|tabletop|axios|marked|showdown|markdown-it|zero-md|handlebars|mustache|"
            "js-yaml|datatables|tabulator|gridjs|ag-grid|bootstrap-table|instantsearch|contentful|airtable|"
            "w3data|w3.js|csi.min|htmx|bibtex|fullcalendar|sheetrock|xlsx|knockout|backbone|underscore|pocketbase"
        ),
        "redirector": "redir",
        "translation": "i18n|translat|locale|lang.js|language",
    }
)
TRACKING = Lexicon({"tracker": trackers.INLINE_CODE})
CODE = Lexicon(
    {
        "fetch": "fetch(|xmlhttprequest|.ajax(|.getjson(|$.get(|axios.|axios(|d3.csv|d3.json|papa.parse|getdocs(",
        "include": ").load(\"|).load('|includehtml|.html')|.html\")|.text())",
        "write": "document.write|.innerhtml|insertadjacenthtml|.html(|.append(|.appendchild(|replacechildren(",
        "markup": "<div|<li|<tr|<td|<article|<h2|<h3|<h4|<p>|<p |<span|<section|<option",
        "link": "<a |createelement('a')|createelement(\"a\")",
        "render": "function render|function load|function build|function display|function populate|const render|"
        "const load|function fetch|function generate",
        "mount": "reactdom.render|createroot(|createapp(|new vue(|.mount(|.$mount(|elm.main|redoc.init|swaggeruibundle",
        "record": 'title:|name:|description:|"title":|"name":|"description":|date:|url:|link:',
        "redirect": "location.href=|location.href =|location.replace(|location.assign(|location=|location =",
    }
)


class ScriptFile(NamedTuple):
    address: str
    traits: tuple[str, ...]
    words: frozenset[str] = frozenset()
    """The words in its name, if it was written for the site."""


def can_run_script(tree: LexborHTMLParser) -> bool:
    """Whether any script runs without a visitor's action. This also looks where the outline does not."""
    # On a very large page a search of the source is far quicker than the selectors.
    return bool(_STARTERS.find(tree.raw_html.lower())) and any(
        node.tag != "script" or _role_of_type(node.attrs.sget("type")) in _RUNNING
        for node in tree.css(_SELF_STARTING)
    )


class Scripts:
    """What a page's `script` elements are and do.

    A script file is the page's own if its address is relative or on `site`. With `skim`, inline code is counted
    but not read.
    """

    def __init__(self, nodes: list[LexborNode], site: str, *, skim: bool) -> None:
        self.names: set[str] = set()
        """The words in the names of the page's own scripts, libraries and bundles aside."""
        self.files: list[ScriptFile] = []
        self.data: list[tuple[LexborNode, str]] = []
        """The scripts that may hold the page's text, with their source: all inline ones but trackers."""
        self.inline: list[str] = []
        self.state: list[str] = []
        self.linked_data: list[str] = []
        self.marks: list[str] = []
        """Addresses, ids and the start of each inline script, for fingerprints."""
        self._code: list[bytes] = []
        self._unread = 0 if skim else _READ_PER_PAGE
        traits: list[str] = []
        for node in nodes:
            attributes = node.attributes
            role = _role_of_type((attributes.get("type") or "")[:80])
            traits.append(role)
            if "id" in attributes:
                self.marks.append(f"#{attributes['id']} data-ssr={attributes.get('data-ssr')}")
            if role in _RUNNING:
                traits.append("runnable")
                if address := attributes.get("src") or attributes.get("data-src"):
                    self.marks.append(address := address[:200])
                    host = _HOST.match(address)
                    self.files.append(
                        file := _read_address(address, not host or site_of_host(host[1]) == site)
                    )
                    traits += file.traits
                    self.names |= file.words
                else:
                    traits.append(self._add_inline(text := _source_of(node)))
                    if traits[-1] != "tracker":
                        self.data.append((node, text))
            elif role == "linked_data":
                self.linked_data.append(text := _source_of(node))
                self.data.append((node, text))
            elif role == "state":
                self.state.append(text := _source_of(node))
                self.data.append((node, text))
                self.marks.append(text[:200] + text[-400:])
        self.counts = tally(traits)
        self.code = b"\n".join(self._code)
        """The page's own inline code, folded to lower case."""
        self.does = CODE.count(self.code)

    def mentions(self, element_id: str) -> bool:
        """Whether a string in the page's own inline code ends in this name."""
        at = self.code.find(key := folded(element_id))
        return at >= 0 and (self.code.find(key + b"'", at) >= 0 or self.code.find(key + b'"', at) >= 0)

    def _add_inline(self, text: str) -> str:
        """Record an inline script, and return its trait."""
        self.inline.append(text)
        start = text[:_SNIPPET]
        self.marks.append(start[:120])
        if _STATE.match(start):
            self.state.append(text)
            return "state"
        if not self._unread:
            return "unread"
        dense = start.count("\n") < 4
        if (len(text) < _SNIPPET or dense) and TRACKING.find(folded(start[:600])):
            return "tracker"
        if len(text) > _SNIPPET and dense:
            return "minified"
        self._code.append(code := folded(text[: min(_READ_PER_SCRIPT, self._unread)]))
        self._unread = max(0, self._unread - len(code))
        return "own_code"


def _source_of(script: LexborNode) -> str:
    """Outside SVG a script holds one text node, which is read in half the time that `text()` takes."""
    child = script.first_child
    return (child.text_content if child is not None and child.next is None else None) or script.text()


@lru_cache(maxsize=256)
def _role_of_type(script_type: str) -> str:
    script_type = script_type.strip().lower()
    return next((role for role, pattern in _ROLES if re.search(pattern, script_type)), "data")


@lru_cache(maxsize=4096)
def _read_address(address: str, is_own: bool) -> ScriptFile:
    known = ("external", *ADDRESSES.find(folded(address)))
    if "tracker" in known:
        return ScriptFile(address, known)
    if not is_own:
        return ScriptFile(address, (*known, "third_party"))
    folder, _, name = address.partition("?")[0].rpartition("/")
    folders = set(folder.split("/"))
    if not name.startswith(("jquery", "bootstrap")) and (folders & _BUILD_FOLDERS or _BUNDLE.search(name)):
        return ScriptFile(address, (*known, "own", "bundle"))
    words = vocabulary.tokens_of(name.removesuffix(".js"))
    if words & vocabulary.LIBRARY or folders & _VENDOR_FOLDERS:
        return ScriptFile(address, (*known, "own", "library"))
    purposes = {
        "loader": words & vocabulary.LOADER or "data" in folders,
        "subject": words & vocabulary.SUBJECT,
        "boilerplate": words & vocabulary.BOILERPLATE or words & vocabulary.INCLUDE,
    }
    traits = (*known, "own", "custom", *filter(purposes.get, purposes))
    return ScriptFile(address, traits, words - vocabulary.GENERIC)
