"""The name, meaning and computation of each signal of version 1. -1 stands for an absent element."""

from collections.abc import Callable
from typing import NamedTuple

from jsgate.features.signals.version_1 import clues
from jsgate.features.signals.version_1.survey import Survey

Compute = Callable[[Survey], float]


class Signal(NamedTuple):
    name: str
    meaning: str
    compute: Compute


def _scripts(kind: str) -> Compute:
    return lambda page: page.scripts.counts[kind]


def _code(action: str) -> Compute:
    return lambda page: page.scripts.does[action]


def _empty(sign: str) -> Compute:
    return lambda page: page.containers.counts[sign]


def _family(family: str) -> Compute:
    return lambda page: family in page.frameworks


# fmt: off
SIGNALS = (
    # Text ratio
    Signal("words", "Words in the page", lambda p: p.words),
    Signal("main_words", "Words outside the header, footer and menus", lambda p: p.main_words),
    Signal("frame_words", "Words in the header, footer and menus",
           lambda p: p.text.words - p.text.main_words),
    Signal("main_share", "Share of the words that are main text", lambda p: p.main_words / (p.words + 1)),
    Signal("main_element_text", "Letters in the <main> element", lambda p: p.text.landmark_letters("main")),
    Signal("article_text", "Letters in the largest <article>",
           lambda p: p.text.landmark_letters("article")),
    Signal("footer_text", "Letters in the <footer>", lambda p: p.text.landmark_letters("footer")),
    Signal("longest_text", "Letters in the longest run of text", lambda p: p.text.longest_piece),
    Signal("elements", "Layout elements", lambda p: p.outline.boxes),
    Signal("words_per_element", "Words for each layout element", lambda p: p.words / (p.outline.boxes + 1)),
    Signal("main_pieces", "Texts, images and controls in the main part", lambda p: p.text.main_pieces),
    Signal("headings", "Headings", lambda p: len(p.outline.headings)),
    Signal("words_per_heading", "Words of main text for each heading",
           lambda p: p.main_words / (len(p.outline.headings) + 1)),
    Signal("links", "Pages that the first 120 links lead to", lambda p: p.links),
    Signal("relative_links", "Pages linked to by a relative address", lambda p: p.text.relative_pages),
    Signal("other_anchors", "Links that repeat or lead to no page",
           lambda p: len(p.outline.anchors) - len(p.text.pages)),
    Signal("navigation_text", "Letters in the largest <nav> or <header>",
           lambda p: p.text.landmark_letters("nav", "header")),
    Signal("links_per_word", "Links for each word", lambda p: len(p.outline.anchors) / (p.words + 1)),
    Signal("media", "Images, videos, frames and controls", lambda p: p.outline.pieces.count("")),
    Signal("inputs", "Form inputs", lambda p: len(p.outline.controls)),
    Signal("sign_in", "Sign-in or administration page", clues.asks_to_sign_in),
    Signal("meta_tags", "Meta tags", lambda p: len(p.metas)),
    # Empty containers
    Signal("best_container",
           "How strongly the likeliest empty container awaits content, from 0 to about 10",
           clues.best_container),
    Signal("second_container", "How strongly the second likeliest empty container awaits content",
           lambda p: clues.best_container(p, 1)),
    Signal("awaiting_containers", "Empty containers that are likely to be filled",
           lambda p: p.containers.expected),
    Signal("containers_per_word", "Containers awaiting content for each 100 words",
           lambda p: 100 * p.containers.expected / (p.words + 30)),
    Signal("containers_per_link", "Containers awaiting content for each link",
           lambda p: p.containers.expected / (p.links + 3)),
    Signal("container_against_text", "Weight of the likeliest empty container against the text",
           clues.container_against_text),
    Signal("container_against_main_text", "Weight of the likeliest empty container against the main text",
           clues.container_against_main_text),
    Signal("hollow", "An empty <main> or mount node, and almost no main text", clues.is_hollow),
    Signal("empty_share", "Share of the layout elements that are empty",
           lambda p: len(p.outline.empty) / (p.outline.boxes + 1)),
    Signal("empty_mounts", "Empty mount nodes, such as #root or <app-root>", _empty("mount")),
    Signal("filled_mount", "A mount node that already has content", clues.mount_is_filled),
    Signal("empty_main", "Empty <main> elements", _empty("main")),
    Signal("empty_sections", "Empty sections and articles", _empty("section")),
    Signal("empty_lists", "Empty lists and tables", _empty("list")),
    Signal("empty_custom_elements", "Empty custom elements", _empty("custom")),
    Signal("empty_frames", "Empty headers, footers and menus", _empty("boilerplate")),
    Signal("empty_with_id", "Empty containers with an id", _empty("id")),
    Signal("empty_collections", "Empty containers named like a list, grid or content",
           _empty("collection")),
    Signal("empty_subjects", "Empty containers named for news, events, products and the like",
           _empty("subject")),
    Signal("empty_after_heading", "Empty containers that follow a heading", _empty("headed")),
    Signal("empty_named_by_code", "Empty containers that inline code names", _empty("named")),
    Signal("empty_script_namesakes", "Empty containers named like one of the scripts", _empty("named_like_script")),
    Signal("empty_fields", "Empty headings, paragraphs and spans with an id", _empty("field")),
    Signal("bare_headings", "Headings with nothing under them", lambda p: p.text.bare_headings),
    Signal("filling_comments", "Comments saying that script fills a place", lambda p: len(p.text.remarks)),
    Signal("loading_notices", "Loading notices amid the main text", lambda p: len(p.text.loading_places)),
    Signal("nothing_found_notices", "Notices that nothing was found",
           lambda p: len(p.text.notices["nothing"])),
    Signal("skeletons", "Skeleton placeholders", _empty("skeleton")),
    Signal("mustaches", "Unfilled {{ }} placeholders", lambda p: p.text.mustaches),
    Signal("templates", "Inert templates",
           lambda p: len(p.outline.templates) + p.scripts.counts["template"]),
    Signal("waiting_signs", "Signs in the markup that the page is unfinished", clues.waiting_signs),
    Signal("splash_per_word", "Spinners, loading and JavaScript notices for each 100 words of main text",
           lambda p: 100 * clues.splash_signs(p) / (p.main_words + 10)),
    # Script density
    Signal("scripts", "Scripts that run", _scripts("runnable")),
    Signal("scripts_per_word", "Scripts for each word of main text",
           lambda p: p.scripts.counts["runnable"] / (p.main_words + 10)),
    Signal("inline_scripts", "Inline scripts", lambda p: len(p.scripts.inline)),
    Signal("inline_size", "Characters of inline script", lambda p: sum(map(len, p.scripts.inline))),
    Signal("own_code_size", "Bytes of inline code that is no tracker, state or minified library",
           lambda p: len(p.scripts.code)),
    Signal("modules", "Module scripts", _scripts("module")),
    Signal("bundles", "Script bundles from a build tool", _scripts("bundle")),
    Signal("own_scripts", "Script files from the page's own site", _scripts("own")),
    Signal("third_party_scripts", "Script files from other sites, trackers aside", _scripts("third_party")),
    Signal("trackers", "Tracking, advertising and consent scripts", _scripts("tracker")),
    Signal("library_scripts", "Own script files that are common libraries", _scripts("library")),
    Signal("custom_share", "Share of the script files that were written for the site",
           lambda p: p.scripts.counts["custom"] / (p.scripts.counts["external"] + 1)),
    Signal("loader_scripts", "Scripts named like a loader of data or components", _scripts("loader")),
    Signal("data_libraries", "Libraries that load or lay out data", _scripts("data_library")),
    Signal("translation_signs", "Translation scripts and empty translation slots",
           lambda p: p.scripts.counts["translation"] + p.containers.counts["translated"]),
    Signal("page_script", "A script named like the page's heading", clues.has_script_of_its_name),
    Signal("code_fetches", "Data requests in inline code", _code("fetch")),
    Signal("code_includes", "HTML fragments that inline code loads", _code("include")),
    Signal("code_writes", "Writes to the DOM in inline code", _code("write")),
    Signal("code_links", "Links that inline code makes", _code("link")),
    Signal("code_redirects", "Redirects in inline code", _code("redirect")),
    Signal("code_content_per_word", "Markup and records in inline code for each word",
           lambda p: sum(p.scripts.does[action] for action in ("markup", "write", "record")) / (p.words + 30)),
    Signal("fetching_per_word", "Signs that scripts load content, for each 100 words",
           lambda p: 100 * clues.fetching_signs(p) / (p.words + 30)),
    Signal("includes_per_link", "Signs that scripts add the menus, for each link",
           lambda p: clues.include_signs(p) / (p.links + 3)),
    Signal("all_signs", "Signs of late content in scripts, markup and containers together",
           clues.all_signs),
    Signal("signs_per_word", "Signs of late content for each 100 words",
           lambda p: 100 * clues.all_signs(p) / (p.words + 100)),
    Signal("signs_per_link", "Signs of late content for each link",
           lambda p: clues.all_signs(p) / (p.links + 3)),
    # Framework fingerprints
    Signal("client_framework", "A framework that usually renders in the browser", _family("client")),
    Signal("hybrid_framework", "A framework that renders on either side", _family("hybrid")),
    Signal("sprinkle_framework", "A library that binds parts of a served page", _family("sprinkle")),
    Signal("site_generator", "A static site generator", _family("generator")),
    Signal("cms", "A content management system or site builder", _family("cms")),
    Signal("prerendered", "The framework's mark of a page rendered on the server",
           lambda p: "prerendered" in p.frameworks),
    Signal("framework_shell", "The framework's mark of rendering left to the browser",
           lambda p: "shell" in p.frameworks),
    # Noscript content
    Signal("noscript_plea", "A request for JavaScript in <noscript>", lambda p: p.noscript.asks_for_js),
    Signal("noscript_pixel", "A tracking pixel in <noscript>", lambda p: p.noscript.pixel),
    Signal("noscript_words", "Words of content in <noscript>", lambda p: p.noscript_words),
    # Embedded state
    Signal("state_size", "Characters of hydration state", lambda p: sum(map(len, p.scripts.state))),
    Signal("unshown_state",
           "Words in state and JSON-LD that a short page does not show, for each word of main text",
           lambda p: p.unshown),
    Signal("json_ld_size", "Characters of JSON-LD", lambda p: sum(map(len, p.scripts.linked_data))),
)
# fmt: on
