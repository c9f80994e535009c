"""Runs a page's scripts in Lightpanda, a browser with no layout, for a small part of Chromium's CPU.

`engine.py` hands each page to a process that is kept running. `program.py` finds the program, `process.py` runs it
within limits, and `devtools.py` talks to it. `tab.py` takes one page from its bytes to a `Rendering`, with the help
of the scripts in `page/`, whose result `reading.py` checks. There, `missing_apis.js` supplies some of what the program
lacks, and `gaps.js` notices when a page needs any of the rest.

The program downloads nothing itself. `traffic.py` takes its requests, and `network.py` answers them through the
fetcher's transport, with `cache.py`, `cookies.py`, `documents.py` and `idle_scripts.py`. So they follow the same
rules for addresses, proxies and credentials as any download. Only WebSockets leave the program, through
`sockets.py`, and they carry the site's cookies but none of the user's headers.

Timers run on a clock that jumps ahead, and scrolling is only acted out. No style sheet is loaded, so a "Loading…"
that CSS would hide can make a finished page look unsettled.
"""
