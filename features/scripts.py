"""A page's scripts: where they come from, what they are called and what their inline code does."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features import vocabulary
from jsgate.features.phrases import Lexicon, folded
from jsgate.features.sites import site_of_host

_CODE_TYPES = re.compile(r"|module|.*(?:java|ecma|live|j)script.*|text/(?:babel|jsx)|.*py(?:thon)?|.*lazy.*")
_HOST = re.compile(r"(?:https?:)?//([^/:?#]+)")
_BUNDLE = re.compile(
    r"/_(?:next|nuxt|astro|app)/|(?:chunk|bundle|runtime)[^/]*$|"
    r"[/._-](?:(?=[a-zA-Z]*\d[a-zA-Z]*\d)[\da-zA-Z]{7,32}|(?=[a-z_]*[A-Z]\w*[A-Z])\w{8})(?:\.min)?\.m?js$"
)
_VENDORED = re.compile(r"(?:^|/)(?:vendors?|libs?|plugins|third.party|site_libs|node_modules)/")
_STATE = re.compile(
    rb"\s*(?:\(?self\.__next_f|(?:window|self)(?:\.|\[[\"'])_+\w+[\"'\]]*\s*=\s*(?:[{\[(\"']|json\.parse))"
)
_SELF_STARTING = (
    "script, [onload], [onerror], [onpageshow], [onanimationstart], [onanimationend], [autofocus][onfocus], "
    "[open][ontoggle], iframe[srcdoc], iframe[src^='javascript:' i]"
)
# Of a long script the start tells what it does; the rest is usually data or a library.
_READ_PER_SCRIPT = 40_000
_READ_PER_PAGE = 120_000
_SNIPPET = 2500

ADDRESSES = Lexicon(
    {
        "tracker": (
            "googletagmanager|google-analytics|gtag|gtm.js|analytics|doubleclick|googlesyndication|adsbygoogle|"
            "googleadservices|googletagservices|facebook.net|hotjar|clarity.ms|segment.com|mixpanel|matomo|piwik|"
            "plausible|umami|goatcounter|cloudflareinsights|newrelic|sentry|adobedtm|tiqcdn|optimizely|hs-scripts|"
            "hsforms|cookielaw|onetrust|cookiebot|cookieyes|iubenda|usercentrics|consent|trustarc|amazon-adsystem|"
            "taboola|outbrain|criteo|scorecardresearch|chartbeat|quantserve|addthis|sharethis|addtoany|recaptcha|"
            "platform.twitter|mc.yandex|hm.baidu|statcounter|klaviyo|onesignal|prebid|/pixel|stats.wp|busuanzi|"
            "/cdn-cgi/|_incapsula_|/akam/|_vercel/insights"
        ),
        "data_library": (
            "firebase|supabase|papaparse|tabletop|axios|marked|showdown|markdown-it|zero-md|handlebars|mustache|"
            "js-yaml|datatables|tabulator|gridjs|ag-grid|bootstrap-table|instantsearch|contentful|airtable|"
            "w3data|w3.js|csi.min|htmx|bibtex|fullcalendar|sheetrock|xlsx|knockout|backbone|underscore|pocketbase"
        ),
        "redirector": "redir",
        "translation": "i18n|translat|locale|lang.js|language",
    }
)
CODE = Lexicon(
    {
        "tracker": (
            "gtag(|googletagmanager|google-analytics|fbq(|_paq.|_gaq.|hotjar|clarity.ms|googletag.|adsbygoogle|"
            "datalayer|_hmt|mc.yandex|newrelic|nreum|_wpemojisettings|__cf$cv|disqus|optanon|boomr"
        ),
        "fetch": "fetch(|xmlhttprequest|.ajax(|.getjson(|$.get(|axios.|axios(|d3.csv|d3.json|papa.parse|getdocs(",
        "include": ").load(\"|).load('|includehtml|.html')|.html\")|.text())",
        "data_file": ".json'|.json\"|.json`|.json?|.csv'|.csv\"|.md'|.md\"|.md`|.yaml|.yml|api.github.com|spreadsheets",
        "write": ".innerhtml|insertadjacenthtml|.html(|.append(|.appendchild(|replacechildren(",
        "document_write": "document.write",
        "create": "createelement(",
        "loop": ".foreach(|.map(|.each(|.join(",
        "markup": "<div|<li|<tr|<td|<article|<h2|<h3|<h4|<p>|<p |<span|<section|<option",
        "link": "<a |createelement('a')|createelement(\"a\")",
        "interpolation": "${",
        "render": "function render|function load|function build|function display|function populate|const render|"
        "const load|function fetch|function generate",
        "mount": "reactdom.render|createroot(|createapp(|new vue(|.mount(|.$mount(|elm.main|redoc.init|swaggeruibundle",
        "record": 'title:|name:|description:|"title":|"name":|"description":|date:|url:|link:',
        "query": "urlsearchparams|location.search|location.hash",
        "redirect": "location.href=|location.href =|location.replace(|location.assign(|location=|location =",
        "interaction": "'click'|\"click\"|'submit'|\"submit\"|.click(",
    }
)


def _kind(node: LexborNode) -> str:
    return node.attrs.sget("type").strip().lower()


def can_run_script(tree: LexborHTMLParser) -> bool:
    """Whether anything runs without a visitor's action, in the places that the outline passes over too."""
    return any(
        node.tag != "script" or _CODE_TYPES.fullmatch(_kind(node)) for node in tree.css(_SELF_STARTING)
    )


class Scripts:
    """`site` tells the page's own scripts from third parties'; without one, relative addresses are its own."""

    def __init__(self, nodes: list[LexborNode], site: str) -> None:
        self.counts: Counter[str] = Counter()
        self.addresses: list[str] = []
        self.names: set[str] = set()
        """The words in the names of the page's own scripts, libraries and bundles aside."""
        self.inline: list[str] = []
        self.state: list[str] = []
        self.linked_data: list[str] = []
        self.marks: list[str] = []
        """Ids, and the start of each inline script, for fingerprints."""
        self._code: list[bytes] = []
        self._unread = _READ_PER_PAGE
        for node in nodes:
            attributes = node.attributes
            kind = _kind(node)
            if name := attributes.get("id"):
                self.marks.append(f"#{name} data-ssr={attributes.get('data-ssr')}")
            if _CODE_TYPES.fullmatch(kind):
                self.counts["runnable"] += 1
                self.counts["module"] += kind == "module"
                self.counts["compiled"] += kind in ("text/babel", "text/jsx")
                if address := attributes.get("src") or attributes.get("data-src"):
                    self._add_external(address.strip()[:300], site)
                else:
                    self._add_inline(node.text())
            elif kind == "application/ld+json":
                self.linked_data.append(node.text())
            elif "json" in kind:
                self.state.append(text := node.text())
                self.marks.append(text[:200] + text[-400:])
            elif "templ" in kind or "html" in kind or "handlebars" in kind or "markdown" in kind:
                self.counts["template"] += 1
        self.code = b"\n".join(self._code)
        """The page's own inline code, folded to lower case."""
        self.does = CODE.count(self.code)

    def mentions(self, element_id: str) -> bool:
        key = folded(element_id)
        return key in self.code and (key + b"'" in self.code or key + b'"' in self.code)

    def _add_external(self, address: str, site: str) -> None:
        counts = self.counts
        self.addresses.append(address)
        counts["external"] += 1
        known = ADDRESSES.find(folded(address))
        for group in known:
            counts[group] += 1
        if "tracker" in known:
            return
        host = _HOST.match(address)
        if host and site_of_host(host[1]) != site:
            counts["third_party"] += 1
            return
        counts["own"] += 1
        path = address.partition("?")[0]
        name = path.rpartition("/")[2]
        if _BUNDLE.search(path) and not name.startswith(("jquery", "bootstrap")):
            counts["bundle"] += 1
            return
        words = vocabulary.tokens_of(name.removesuffix(".js"))
        if words & vocabulary.LIBRARY or _VENDORED.search(path):
            counts["library"] += 1
            return
        counts["custom"] += 1
        counts["loader"] += bool(words & vocabulary.LOADER or "/data/" in f"/{path}")
        counts["subject"] += bool(words & vocabulary.SUBJECT)
        counts["frame"] += bool(words & vocabulary.FRAME or words & vocabulary.INCLUDE)
        counts["generic"] += bool(words & vocabulary.GENERIC)
        self.names |= words - vocabulary.GENERIC

    def _add_inline(self, text: str) -> None:
        self.inline.append(text)
        self.counts["inline"] += 1
        self.counts["inline_size"] += len(text)
        self.marks.append(text[:200])
        if _STATE.match(folded(text[:100])):
            self.state.append(text)
            return
        code = folded(text[: min(_READ_PER_SCRIPT, self._unread)])
        if "tracker" in CODE.find(code[:600]) and (len(code) < _SNIPPET or code.count(b"\n") < 10):
            self.counts["tracker"] += 1
        elif len(code) > _SNIPPET and code.count(b"\n", 0, _SNIPPET) < 4:
            self.counts["minified_size"] += len(text)
        else:
            self._unread -= len(code)
            self._code.append(code)
