"""Recognises a page that the crawl already has.

`addresses` does so before a request, by removing the parts of a URL that do not change the page. `content` does
so afterwards, by comparing rows. `patterns` drops nothing: it finds the URL patterns that keep giving no new
text, so that the crawl can put them last.
"""
