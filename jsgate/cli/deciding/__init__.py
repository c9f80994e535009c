"""The commands that decide pages without rendering them, one file each.

`check` answers for a few pages and `score` for many. `serve` answers over HTTP, and `bento` packs that service for
a container. `memory` reports on what a site memory has seen.
"""
