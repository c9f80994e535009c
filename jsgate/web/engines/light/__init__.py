"""Runs a page's scripts in Lightpanda, a browser with no layout, for a small part of Chromium's CPU.

`engine.py` hands each page to a kept process. `program.py` finds the program, `process.py` runs it within
caps, and `devtools.py` talks to it. `tab.py` takes one page from its bytes to a `Rendering`, with the help of
the scripts in `page/`, whose result `reading.py` checks. The program downloads nothing itself: `traffic.py`
takes its requests, and `network.py` answers them through the fetcher's transport, with `cache.py`,
`cookies.py`, `documents.py` and `idle_scripts.py`. Only WebSockets leave it, through `sockets.py`.
"""
