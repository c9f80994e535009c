"""The programs in which jsgate runs a page's scripts.

`light/` runs them in Lightpanda and `chromium/` in a full browser. Each takes a downloaded page and gives a
`Rendering`. `proxy.py` holds the connections of both to the address policy.
"""
