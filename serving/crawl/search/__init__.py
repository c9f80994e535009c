"""`jsgate search`: keyword search over a crawl's folder, on SQLite FTS5.

`terms` cuts pages and queries into words, and `index` keeps those words and finds the rows that match a query.
`hits` turns such a row into a result with a snippet. To tell whether only rendering made the page findable, it
looks at the page as it was downloaded, which `downloads` reads from the WARC file. `server` and page.html show the
results in a browser.
"""
