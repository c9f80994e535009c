"""Chromium as an engine.

`engine.py` takes the pages, and replaces a browser that has died. `running_browser.py` is one Chromium with
Playwright's driver, which renders several pages at once, each in a `tab.py`. What happens inside a page is
in `jsgate.web.browser`, which the crawler adapters share.

For a browser that someone else runs, `remote.py` connects to it and `relay.py` makes its pages' requests.
"""
