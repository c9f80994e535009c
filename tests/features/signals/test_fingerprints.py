import pytest
from support.pages import SHELL, page

from jsgate.features.extract import survey_page
from jsgate.features.signals.fingerprints import FRAMEWORKS

SNIPPETS = {
    "react": '<div id="root"></div><script src="/static/js/main.8e2f11ab.js"></script>',
    "next-pages": '<div id="__next"></div><script id="__NEXT_DATA__" type="application/json">{"page":"/"}</script>',
    "next-app": "<script>(self.__next_f=self.__next_f||[]).push([0])</script>",
    "gatsby": '<div id="___gatsby"></div>',
    "remix": '<script>window.__remixContext = {"state":{}};</script>',
    "preact": '<script src="https://cdn.example/preact@10/dist/preact.min.js"></script>',
    "umi": '<script>window.routerBase = "/";</script><script src="/umi.3c1f9a2e.js"></script>',
    "vite": '<script type="module" src="/assets/index-Bk3gMkfN.js"></script>',
    "webpack": '<script src="/js/2.5d1c7e90.chunk.js"></script>',
    "expo": '<script src="/_expo/static/js/web/entry-91ac.js"></script>',
    "vue": '<div id="app"></div><script src="/js/chunk-vendors.77b1.js"></script>',
    "nuxt": '<div id="__nuxt"></div><script src="/_nuxt/entry.js"></script>',
    "quasar": '<div id="q-app"></div>',
    "gridsome": '<meta name="generator" content="Gridsome v0.7.23">',
    "angular": "<app-root></app-root>",
    "angularjs": '<html ng-app="harbour"><div ng-view></div>',
    "ionic": "<ion-app></ion-app>",
    "svelte": '<script src="/build/bundle.js"></script>',
    "sveltekit": '<body data-sveltekit-preload-data="hover"><link href="/_app/immutable/entry/start.js">',
    "solid": '<script>window._$HY||(e=>{})(["click"])</script><div data-hk="0-0">Quay</div>',
    "qwik": '<html q:container="paused" q:version="1.5">',
    "astro": '<meta name="generator" content="Astro v4.5.0">',
    "ember": '<meta name="harbour/config/environment" content="%7B%7D">',
    "backbone": '<script src="/lib/backbone-min.js"></script>',
    "knockout": '<script src="/lib/knockout-3.5.1.js"></script>',
    "polymer": '<script src="/node_modules/@webcomponents/webcomponentsjs/webcomponents-loader.js"></script>',
    "lit": "<tide-card><!--lit-part AEmR7W+R0Ak=-->Six<!--/lit-part--></tide-card>",
    "stencil": '<html data-stencil-build="a1b2c3">',
    "elm": "<script>var app = Elm.Main.init({node: document.body});</script>",
    "meteor": '<script>__meteor_runtime_config__ = JSON.parse("{}")</script>',
    "flutter": '<script src="flutter_bootstrap.js"></script>',
    "blazor": '<script src="_framework/blazor.webassembly.js"></script>',
    "gwt": '<script src="harbour/harbour.nocache.js"></script>',
    "extjs": '<script src="/ext/ext-all.js"></script>',
    "sapui5": '<script id="sap-ui-bootstrap" src="resources/sap-ui-core.js"></script>',
    "inertia": '<div id="app" data-page="{}"></div>',
    "streamlit": "<script>window.prerenderReady = false</script>",
    "docsify": '<script>window.$docsify = {name: "Harbour"}</script>',
    "mdwiki": '<div id="md-all"></div>',
    "swagger-ui": '<div id="swagger-ui"></div><script src="swagger-ui-bundle.js"></script>',
    "redoc": '<redoc spec-url="api.yaml"></redoc>',
    "alpine": '<div x-data="{open: false}">Menu</div>',
    "htmx": '<div hx-get="/tides" hx-trigger="load"></div>',
    "hotwire": '<turbo-frame id="tides" src="/tides"></turbo-frame>',
    "livewire": '<div wire:id="k3Xp">Tides</div>',
    "docusaurus": '<meta name="generator" content="Docusaurus v3.1.0">',
    "vitepress": '<meta name="generator" content="VitePress v1.0.0">',
    "vuepress": '<meta name="generator" content="VuePress 1.9.7">',
    "mkdocs": '<meta name="generator" content="mkdocs-1.6.0, mkdocs-material-9.5">',
    "sphinx": '<script src="_static/doctools.js?v=888ff710"></script>',
    "quarto": '<meta name="generator" content="quarto-1.4.550">',
    "hugo": '<meta name="generator" content="Hugo 0.124.1">',
    "jekyll": '<meta name="generator" content="Jekyll v4.3.3">',
    "hexo": '<meta name="generator" content="Hexo 7.1.1">',
    "eleventy": '<meta name="generator" content="Eleventy v2.0.1">',
    "wordpress": '<link rel="stylesheet" href="/wp-content/themes/quay/style.css">',
    "drupal": '<meta name="generator" content="Drupal 10">',
    "joomla": '<script src="/media/system/js/core.min.js"></script>',
    "typo3": '<link rel="stylesheet" href="/typo3temp/assets/css/7015c8.css">',
    "ghost": '<meta name="generator" content="Ghost 5.80">',
    "aem": '<script src="/etc.clientlibs/harbour/clientlibs/site.min.js"></script>',
    "magento": '<script src="/static/frontend/Quay/theme/en_GB/requirejs/require.js"></script>',
    "shopify": '<script src="/cdn/shop/t/4/assets/global.js"></script>',
    "wix": '<meta name="generator" content="Wix.com Website Builder">',
    "squarespace": "<script>Static.SQUARESPACE_CONTEXT = {};</script>",
    "webflow": '<html data-wf-page="65f1" data-wf-site="65f0">',
    "framer": '<meta name="generator" content="Framer 9f2c1ab">',
}
# SvelteKit's attribute is one of Svelte's too.
ALSO = {"sveltekit": {"svelte"}}


@pytest.mark.parametrize("name", [framework.name for framework in FRAMEWORKS])
def test_each_framework_is_found_in_markup_of_its_own_and_alone(name):
    assert set(survey_page(SNIPPETS[name]).frameworks) == {name, *ALSO.get(name, ())}


@pytest.mark.parametrize(
    ("html", "name", "prerendered", "shell"),
    [
        ('<app-root ng-version="17" ng-server-context="ssg">a</app-root>', "angular", True, False),
        ("<app-root></app-root>", "angular", False, False),
        (
            '<div id="__nuxt">a</div><script type="application/json" id="__NUXT_DATA__" data-ssr="true">[]</script>',
            "nuxt",
            True,
            False,
        ),
        (
            '<div id="__nuxt"></div><script type="application/json" id="__NUXT_DATA__" data-ssr="false">[]</script>',
            "nuxt",
            False,
            True,
        ),
        (
            '<body><template data-dgst="BAILOUT_TO_CLIENT_SIDE_RENDERING"></template>'
            "<script>self.__next_f.push()</script>",
            "next-app",
            False,
            True,
        ),
        ('<astro-island client="only"></astro-island>', "astro", False, True),
        ("<script>window.$docsify = {}</script>", "docsify", False, True),
        ('<meta name="Generator" content="WordPress 6">', "wordpress", False, False),
        (SHELL, "vite", False, False),
    ],
)
def test_a_fingerprint_tells_a_prerendered_page_from_a_shell(html, name, prerendered, shell):
    found = survey_page(html).fingerprints
    assert (found.names, found.prerendered, found.shell) == ((name,), prerendered, shell)


def test_an_article_about_frameworks_has_no_fingerprint():
    assert survey_page(page("<p>Load /_nuxt/ files, react-dom and window.$docsify.</p>")).frameworks == ()
