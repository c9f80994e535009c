"""Runs a page's scripts in Lightpanda, a browser with no layout, for a small part of Chromium's CPU.

`engine.py` hands each page to a kept process. `program.py` finds the program, `process.py` runs it within
caps, and `devtools.py` talks to it. `tab.py` takes one page from its bytes to a `Rendering`, with the help of
the scripts in `page/`. The program downloads nothing itself: `network.py` answers the page's requests through
the fetcher's transport, with `cache.py` and `cookies.py`.
"""
