"""The files that jsgate reads and writes.

`streams` opens an input wherever it is. `url_lists` reads lists of URLs from it, with the help of `delimited`
and `sitemaps`, and `warc_reader` reads archives. `warc_writer` writes captures, `results` writes rows of
decisions, and `report` writes HTML pages for people. `payloads` undoes HTTP's encodings of a body, and
`documents` gives the text of one that is not HTML. `training_rows` writes and reads what renders leave for
retraining.
"""
