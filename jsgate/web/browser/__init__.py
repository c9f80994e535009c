"""What happens in a Chromium page, whether jsgate's engine, a crawler or the user made it.

`launch.py` finds Chromium and gives its switches, sandbox and authorities. `settling.py` is the way through
a render. It guards the page with `request_filter.py`, follows its requests in `page_requests.py`, and calls
the script in `page/`, which waits for timers, scrolls, presses and writes the DOM. `request_rules.py` and
`snapshot.py` need no Playwright, and the light engine shares them.
"""
