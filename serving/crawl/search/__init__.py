"""`jsgate search`: keyword search over a crawl's folder, on SQLite FTS5."""
