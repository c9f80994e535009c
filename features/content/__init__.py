"""A page's text, links, zones and Markdown, and the difference between its static and rendered copies.

`walk/` reads a parsed page once, and `zones/` sorts what it found into main content and the rest. `text.py` and
`markdown/` write that out, and `article.py` adds what the page declares. `diff.py` tells what a render gained
and labels the pair, and `losses.py` puts back what it took away.
"""
