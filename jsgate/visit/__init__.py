"""One page's way from its download to its content. The reader, the crawl and the adapters all take it.

`visitor.py` asks the gate, climbs from the light engine to Chromium as far as the page needs, and tells site
memory what came of it. `attempt.py` makes one render and judges it, and `collect` uses it too. The caller passes
the renderer in: `engines.py` has jsgate's own, and an adapter brings its crawler's. `second_look.py` keeps the
pages that were left static, for when site memory knows better, and `frames.py` visits a page's frames.
"""

ENGINE_CHOICES = ("auto", "light", "chromium")
