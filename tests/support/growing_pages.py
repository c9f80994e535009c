"""Pages that give their content only to a visitor who scrolls or presses.

Each shows items named `item-0`, `item-1` and so on, so that a test can see which were got and in what order.
"""

import json
import re
from urllib.parse import parse_qs, urlsplit

from support.pages import page

# `rows(from, to, write)` gives items as HTML, and `ask(from, to)` gets their names from the server.
HELPERS = """<script>
const $ = (selector) => document.querySelector(selector);
const range = (from, to) => Array.from({length: Math.max(0, to - from)}, (_, i) => from + i);
const item = (i) => 'item' + '-' + i;
const rows = (from, to, write) => range(from, to).map((i) => write(item(i), i)).join('');
const ask = async (from, to) => (await fetch(`/items?from=${from}&to=${to}`)).json();
const onSight = (element, act) =>
    new IntersectionObserver((all) => all.at(-1).isIntersecting && act()).observe(element);
const paragraph = (text) => `<p style="height: 200px">${text}</p>`;
</script>"""


def serve(site, body, path="/"):
    def items(handler):
        query = parse_qs(urlsplit(handler.path).query)
        numbers = range(int(query["from"][0]), int(query["to"][0]))
        handler.reply(json.dumps([f"item-{number}" for number in numbers]), content_type="application/json")

    site.routes["/items"] = items
    return site.add(path, page(body, HELPERS))


def items_in(html):
    return [int(number) for number in re.findall(r"item-(\d+)", html)]
