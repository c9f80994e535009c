"""A generated site, for how memory behaves over thousands of pages."""

import random

from recorded import Pair, Site

SYLLABLES = ["har", "bo", "ti", "de", "qua", "net", "gul", "ro", "pe", "lam", "cra", "kee"]
EMBEDS = ["video", "map", "poll", "gallery", "audio", "quiz", "maths", "share"]
# Each section's share of the pages, whether it looks like a shell, and whether script adds to it. A product's
# script adds its reviews with no sign of that in the HTML, and a chart only looks like a shell.
SECTIONS = {
    "news": (0.4, False, False),
    "guides": (0.2, False, False),
    "tags": (0.1, False, False),
    "products": (0.15, False, True),
    "events": (0.02, False, True),
    "account": (0.05, True, True),
    "charts": (0.08, True, False),
}


def generated_site(size=5000, seed=0):
    rng = random.Random(seed)

    def words(count):
        return " ".join("".join(rng.choices(SYLLABLES, k=3)) for _ in range(count))

    def prose(paragraphs):
        return "".join(f"<p>{words(50)}.</p>" for _ in range(paragraphs))

    def article(section):
        menu = "".join(f'<a href="/{name}/">{name}</a> ' for name in SECTIONS)
        # Authors embed things and set anchors, so that many pages are like no other.
        embeds = "".join(
            f'<div class="{name}"></div><script src="/js/{name}.js"></script>'
            for name in EMBEDS
            if rng.random() < 0.03
        )
        anchor = f'<span id="{words(1)}"></span>' if rng.random() < 0.1 else ""
        return (
            f'<script src="/js/site.js"></script><script src="/js/{section}.js"></script></head><body>'
            f"<nav>{menu}</nav><main><h1>{words(3)}</h1>{anchor}{prose(rng.randint(3, 9))}{embeds}"
        )

    def shell(section):
        return (
            f'<script type="module" src="/assets/{section}-4f9c2a1b.js"></script></head>'
            f'<body><footer>{words(6)}</footer><div id="root">'
        )

    pages = []
    for number, section in enumerate(
        rng.choices(list(SECTIONS), [row[0] for row in SECTIONS.values()], k=size)
    ):
        _, bare, gains = SECTIONS[section]
        static = f"<!doctype html><html><head><title>Harbour</title>{(shell if bare else article)(section)}"
        url = f"https://harbour.example/{section}/{words(1)}-{number}"
        rendered = static + (prose(6) if gains else "<canvas></canvas>")
        label, gained = ("render", {url: 1}) if gains else ("static", {})
        pages.append(Pair(url, static, rendered, None, label, gained, frozenset()))
    return Site("generated", pages, set(), set())
