"""`jsgate search`: keyword search over a crawl's folder, on SQLite FTS5.

`terms.py` cuts pages and queries into words, `index.py` keeps and asks the index, `hits.py` makes a result of a row,
and `server.py` shows the results in a browser.
"""
