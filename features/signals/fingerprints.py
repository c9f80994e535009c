"""Frameworks, site builders and documentation tools, and the marks that they leave in HTML.

Marks are looked for, in any letter case, in a digest of the page that holds `<tag `, `#id ` and
`[attribute ` for outer and empty elements, `gen:` before the generator, `<!` before each comment,
script and style sheet addresses, and the start of each inline script. Prose is never searched, so
an article about a framework does not carry its fingerprint.
"""

from dataclasses import dataclass
from typing import Literal

from selectolax.lexbor import LexborNode

from jsgate.features.html.phrases import Lexicon

Family = Literal["client", "hybrid", "sprinkle", "generator", "cms"]


@dataclass(frozen=True, slots=True)
class Framework:
    name: str
    family: Family
    """Where the page is usually made. `client`: in the browser. `hybrid`: on either side. `sprinkle`:
    on the server, with parts bound in the browser. `generator` and `cms`: on the server."""
    marks: str
    """Any of these shows the framework."""
    prerendered: str = ""
    """Any of these shows that the server rendered the page."""
    shell: str = ""
    """Any of these shows that it left the page, or a part of it, to the browser."""


# fmt: off
FRAMEWORKS = (
    Framework("react", "client", "[data-reactroot |[data-reactid |react-dom|/react.|/react@|/static/js/main.|"
              "/static/js/bundle.js|[data-react-class |[data-react-helmet |-react-component",
              "[data-reactroot |[data-reactid |<!$ |<!/$ ", "<!$! "),
    Framework("next-pages", "hybrid", "#__next_data__ |#__next |/_next/static/chunks/pages/",
              '"gsp":true|"gssp":true', '"isfallback":true'),
    Framework("next-app", "hybrid", "self.__next_f|/_next/static/chunks/app/|/_next/static/chunks/main-app",
              "<!$ ", "bailout_to_client_side_rendering|#__next_error__ "),
    Framework("gatsby", "hybrid", "#___gatsby |gen:gatsby|#gatsby-", "#gatsby-focus-wrapper "),
    Framework("remix", "hybrid", "__remixcontext|__reactroutercontext", "", '"isspamode":true'),
    Framework("preact", "client", "/preact|__preact_cli_data__"),
    Framework("umi", "client", "/umi.|window.routerbase"),
    Framework("vite", "client",
              "/assets/index-|/assets/index.|/@vite/client|/src/main.ts|/src/main.js|#vite-legacy"),
    Framework("webpack", "client", "webpackjsonp|webpackchunk|.chunk.js|/main.bundle.js|/app.bundle.js"),
    Framework("expo", "client", "/_expo/static/"),
    Framework("vue", "client",
              "/vue.|/vue@|/vue/|[data-v-|[v-cloak |[v-if |[v-for |[v-html |chunk-vendors|<router-view ",
              "[data-server-rendered |<![ ", "[v-cloak |<router-view "),
    Framework("nuxt", "hybrid", "#__nuxt |/_nuxt/|window.__nuxt__|#__nuxt_data__ ",
              "[data-server-rendered |data-ssr=true", "data-ssr=false|#nuxt-loading |#__nuxt-loader "),
    Framework("quasar", "client", "#q-app |/quasar", "[data-server-rendered "),
    Framework("gridsome", "hybrid", "gen:gridsome", "[data-server-rendered "),
    Framework("angular", "client",
              "<app-root |[ng-version |[_nghost-|[_ngcontent-|<router-outlet |[data-critters-container |"
              "[data-beasties-container |polyfills-es5",
              "[ng-server-context |[_nghost-|[_ngcontent-|#ng-state "),
    Framework("angularjs", "client", "[ng-app |[data-ng-app |[ng-controller |/angular.js|/angular.min.js",
              "", "[ng-view |[data-ng-view |[ui-view |<ng-view |<ui-view |[ng-include |[ng-cloak "),
    Framework("ionic", "client", "<ion-app |/@ionic/"),
    Framework("svelte", "client", "[data-svelte|/build/bundle.js|#svelte |#sapper |__sapper__",
              "[data-svelte-h "),
    Framework("sveltekit", "hybrid", "__sveltekit|/_app/immutable/|[data-sveltekit-", "<![ |[data-svelte-h "),
    Framework("solid", "hybrid", "window._$hy|[data-hk ", "[data-hk "),
    Framework("qwik", "hybrid", "[q:container ", "[q:container "),
    Framework("astro", "generator", "gen:astro|/_astro/|<astro-island |[data-astro-", "", "client=only"),
    Framework("ember", "client", "/config/environment|/ember.|#ember-", "#fastboot-body-start "),
    Framework("backbone", "client", "/backbone"),
    Framework("knockout", "sprinkle", "/knockout"),
    Framework("polymer", "client", "webcomponents-loader|webcomponents-lite|/polymer"),
    Framework("lit", "client", "/lit-element|/lit-html|/lit@|<!lit-part", "<!lit-part"),
    Framework("stencil", "client", "[data-stencil", "[data-stencil-build "),
    Framework("elm", "client", "elm.main|/elm.js|/elm.min.js|#elm "),
    Framework("meteor", "client", "__meteor_runtime_config__"),
    Framework("flutter", "client", "flutter.js|flutter_bootstrap|main.dart.js|_flutter.", "",
              "flutter_bootstrap|main.dart.js"),
    Framework("blazor", "client", "_framework/blazor|#blazor-error-ui ", "<!blazor:"),
    Framework("gwt", "client", ".nocache.js|#__gwt_"),
    Framework("extjs", "client", "/ext-all"),
    Framework("sapui5", "client", "sap-ui-core|#sap-ui-bootstrap "),
    Framework("inertia", "client", "#app [data-page "),
    Framework("streamlit", "client", "window.prerenderready"),
    Framework("docsify", "client", "$docsify|/docsify", "", "$docsify"),
    Framework("mdwiki", "client", "#md-all |mdwiki", "", "#md-all "),
    Framework("swagger-ui", "client", "swagger-ui", "", "#swagger-ui "),
    Framework("redoc", "client", "redoc.standalone|<redoc |<rapi-doc |@scalar/api-reference", "__redoc_state",
              "<redoc |<rapi-doc "),
    Framework("alpine", "sprinkle", "alpinejs|/alpine.|[x-data "),
    Framework("htmx", "sprinkle", "/htmx|[hx-get |[hx-boost "),
    Framework("hotwire", "sprinkle", "<turbo-frame |@hotwired/|[data-turbo"),
    Framework("livewire", "sprinkle", "/livewire|[wire:id "),
    Framework("docusaurus", "generator", "gen:docusaurus|#__docusaurus "),
    Framework("vitepress", "generator", "gen:vitepress|__vp_hash_map__"),
    Framework("vuepress", "generator", "gen:vuepress", "[data-server-rendered "),
    Framework("mkdocs", "generator", "gen:mkdocs|[data-md-component "),
    Framework("sphinx", "generator", "_static/doctools|documentation_options"),
    Framework("quarto", "generator", "gen:quarto"),
    Framework("hugo", "generator", "gen:hugo"),
    Framework("jekyll", "generator", "gen:jekyll"),
    Framework("hexo", "generator", "gen:hexo"),
    Framework("eleventy", "generator", "gen:eleventy"),
    Framework("wordpress", "cms", "gen:wordpress|/wp-content/|/wp-includes/"),
    Framework("drupal", "cms", "gen:drupal|/sites/default/files/|[data-drupal-"),
    Framework("joomla", "cms", "gen:joomla|/media/jui/|/media/system/js/"),
    Framework("typo3", "cms", "gen:typo3|/typo3temp/|/typo3conf/"),
    Framework("ghost", "cms", "gen:ghost"),
    Framework("aem", "cms", "/etc.clientlibs/"),
    Framework("magento", "cms", "/mage/|mage-init|/static/frontend/"),
    Framework("shopify", "cms", "cdn.shopify.com|/cdn/shop/|#shopify-"),
    Framework("wix", "cms", "gen:wix.com|parastorage.com", "#site_pages |#main_mf "),
    Framework("squarespace", "cms", "squarespace.com/|squarespace_context"),
    Framework("webflow", "cms", "gen:webflow|[data-wf-page "),
    Framework("framer", "cms", "gen:framer|framerusercontent.com|[data-framer-", "[data-framer-hydrate-v2 "),
)
# fmt: on

SCRIPTED_MENUS = (
    ("Compodoc", "/menu-wc.js"),
    ("dartdoc", "#dartdoc-sidebar-left-content "),
    ("DocFX", "/docfx.js|/docfx.min.js|docfx:navrel"),
    ("DocFX", "#sidetoc |docfx:tocrel"),
    ("Doctum", "#api-tree "),
    ("Dokka", "/navigation-loader.js"),
    ("Doxygen", "menudata.js"),
    ("Doxygen", "navtree.js"),
    ("ExDoc", "sidebar_items"),
    ("HelpNDoc", "/hndsd.|/hndse."),
    ("MadCap Flare", "/madcapall.js"),
    ("mdBook", "<mdbook-sidebar-scrollbox "),
    ("Obsidian's HTML export", "#left-sidebar-content "),
    ("Quartz", "|".join(f"<ul #list-{digit}" for digit in range(10))),
    ("Retype", "<doc-sidebar "),
    ("RoboHelp", "/rh.min.js|/layoutconfig.js"),
    ("rustdoc", "sidebar-items|source-files.js|src-files.js"),
    ("rustdoc", "/crates.js"),
    ("TypeDoc", "#tsd-nav-script |assets/navigation.js"),
)
"""Documentation tools that draw their navigation by script, with a row of marks for each menu that they draw."""

_MARKS = Lexicon(
    {
        f"{framework.name} {role}": marks
        for framework in FRAMEWORKS
        for role, marks in (
            ("is", framework.marks),
            ("pre", framework.prerendered),
            ("shell", framework.shell),
        )
        if marks
    }
    | {marks: marks for _, marks in SCRIPTED_MENUS}
)
_BY_MARK = {f"{framework.name} is": framework for framework in FRAMEWORKS}


class Fingerprints:
    def __init__(self, digest: bytes) -> None:
        marks = _MARKS.find(digest)
        found = [_BY_MARK[mark] for mark in sorted(marks) if mark in _BY_MARK]
        self.names = tuple(framework.name for framework in found)
        self.families = {framework.family for framework in found}
        self.prerendered = any(f"{name} pre" in marks for name in self.names)
        self.shell = any(f"{name} shell" in marks for name in self.names)
        self.scripted_menus = [tool for tool, row in SCRIPTED_MENUS if row in marks]
        """The tool that draws each of the page's scripted menus."""


def mark_of(tag: str, name: str, attributes: dict[str, str | None]) -> str:
    """An element with this id and these other attributes, as the digest spells it."""
    return f"<{tag} #{name} [{' ['.join(attributes)} client={attributes.get('client')}"


def page_marks(
    outer: list[LexborNode],
    metas: list[dict[str, str | None]],
    links: list[LexborNode],
    comments: list[str],
    templates: list[LexborNode],
) -> list[str]:
    """The lines of the digest, apart from those of scripts and empty elements."""
    marks = []
    for node in outer:
        attributes = node.attributes
        marks.append(mark_of(node.tag or "", attributes.pop("id", None) or "", attributes))
    for meta in metas:
        name = meta.get("name") or ""
        marks.append(f"gen:{meta.get('content')}" if name.lower() == "generator" else name)
    marks += [node.attrs.sget("href")[:200] for node in links[:10]]
    marks += {f"<!{comment[:20]} " for comment in comments}
    return marks + [node.attrs.sget("data-dgst") for node in templates[:20]]
