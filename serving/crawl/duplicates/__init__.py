"""Knowing a page again.

`addresses.py` does so before a request, from the needless parts of a URL, and `content.py` afterwards, from the
page's row. `patterns.py` drops nothing: it finds the kinds of URL that keep giving nothing new, so that they wait.
"""
