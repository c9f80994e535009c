"""Pages of one site with their renders, and a crawler for them, for tests of site memory."""

import random
import string
from pathlib import Path

from support.pages import NAV, PROSE, page

# The tests use this fixed model, because retraining changes the shipped model's scores.
MODEL = Path(__file__).parents[1] / "formats" / "model-bundle-2"
SITE = "https://harbour.example"
MENU = "<nav>" + "".join(f'<a href="/boats/{n}">Boat {n}</a> ' for n in range(22)) + "</nav>"


def article(script="boats", extra="", main=PROSE):
    """A page that the model takes for static."""
    return page(
        f"{NAV}<main><h1>The harbour</h1>{main}</main>{extra}", f'<script src="/js/{script}.js"></script>'
    )


def own_text(n):
    rng = random.Random(n)
    return "<p>" + " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(120)) + ".</p>"


def grown(html, gain=MENU):
    return html.replace("</body>", f"{gain}</body>")


def urls(section, count, site=SITE):
    return [f"{site}/{section}/{n}" for n in range(count)]


def visit(gate, url, static, rendered=None, **options):
    """Decide a page, and report its render if the gate asks for one."""
    decision = gate.decide(static, url, **options)
    if decision.needs_js:
        gate.observe(url, static, rendered or static)
    return decision


def teach(gate, section, static, rendered=None, times=3):
    return [gate.observe(url, static, rendered or static) for url in urls(f"{section}/taught", times)][-1]
