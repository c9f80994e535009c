"""Small pages whose right decision is plain."""

PROSE = (
    "<p>The harbour office opens at six, when the first boats come in with the night's catch. "
    "Buyers walk the quay, lift the lids of the crates and call out their prices. By eight the vans "
    "have left for the inland towns and the gulls have the place to themselves.</p>"
    "<p>In winter the fleet stays close to shore. Crews mend nets in the long shed behind the "
    "chandlery, where a stove burns from morning until dark and nobody is ever in a hurry. Visitors "
    "are welcome to watch, provided they keep clear of the winches and shut the door.</p>"
    "<p>A footpath leads from the breakwater to the old lighthouse, which now holds a small museum "
    "of charts, lamps and logbooks. The climb takes twenty minutes and rewards the walker with a "
    "view across the whole bay, as far as the islands on a clear afternoon.</p>"
)
NAV = (
    "<nav>"
    + "".join(f'<a href="/{n}">{n}</a> ' for n in ["news", "boats", "tides", "walks", "museum", "about"])
    + "</nav>"
)


def page(body, head="", title="Harbour"):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


ARTICLE = page(f"{NAV}<main><h1>The harbour</h1>{PROSE}</main>", '<script src="/js/menu.js"></script>')
SHELL = page('<div id="root"></div>', '<script type="module" src="/assets/index-4f9c2a1b.js"></script>')
