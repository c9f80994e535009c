"""Reading and writing files: WARC, URL lists, delimited text, results and reports."""
