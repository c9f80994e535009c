"""The commands that get the content of pages, one file each.

`read` prints single pages, and `crawl` fills a folder from whole sites. `search` and `communities` read that
folder.
"""
