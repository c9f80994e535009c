"""A page's text, links, zones and Markdown, and the difference between its static and rendered copies.

`walk/` reads a parsed page once, and `zones/` sorts what it found into main content and the rest. `text.py` and
`links.py` give the whole page's text and links, and `markdown/` writes its main content. `article.py` joins that
Markdown to what the page declares about itself, which `declarations.py` reads.

`diff.py` tells what a render gained and labels the pair, with `wording.py` to find new words, `figures.py` to find
new numbers, and `unanswered.py` to judge failed requests. `losses.py` puts back what a render took away.

A *passage* is one text node of the page, with its white space collapsed. Its *wording* is its words alone.
"""
