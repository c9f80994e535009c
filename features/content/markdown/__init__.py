"""Writes a page's main content as GitHub's Markdown, in which nothing that the page says can act as markup.

`writer.py` goes through the boxes. `syntax.py` holds all the escaping, `structure.py` finds cells and items,
and `images.py` finds the address of an image that loads late.
"""
