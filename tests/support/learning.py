"""Pages that look complete as downloaded, although their script adds much text."""

import json

from support.pages import ARTICLE, PROSE

GAIN = "Reviews from skippers"


def add_deceptive_pages(site, count):
    reviews = json.dumps(f"<h2>{GAIN}</h2><p>{PROSE.replace('<p>', '').replace('</p>', ' ')[::-1]}")
    script = f'onload = () => document.querySelector("main").insertAdjacentHTML("beforeend", {reviews})'
    site.add("/js/menu.js", script, content_type="text/javascript")
    return [site.add(f"/boats/{n}", ARTICLE.replace("</h1>", f" {n}</h1>")) for n in range(count)]
