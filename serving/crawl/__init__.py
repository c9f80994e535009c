"""`jsgate crawl`, and the commands that read what it leaves in its folder.

`runner` opens the folder and starts the loop in `crawler`. The loop takes URLs from `frontier`, which orders
the URLs in `store` within the rules of `scope`. `visits` downloads each URL and renders it if needed, or has
`sitemaps` read it. `rows` turns the result into a row, and `recorder` stores it as a page, a duplicate or a
failure, asking `duplicates` and `failures` which it is. `folder` keeps the output files in step with the store,
`schema` has the store's tables, and `summary` adds them up. `search` and `communities` read a crawl.
"""
