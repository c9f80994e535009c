"""`jsgate crawl`, and the commands that read what it leaves in its folder.

`runner.py` opens the folder and starts the loop in `crawler.py`. The loop takes URLs from `frontier.py`, which
orders those in `store.py` within the rules of `scope.py`. `visits.py` downloads and visits each one, `rows.py`
reads the result, and `recorder.py` files it as a row, a duplicate or a failure. `folder.py` keeps the output files
in step with the store, whose tables are in `schema.py`.
"""
