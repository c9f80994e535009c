"""The files that jsgate reads and writes.

`streams.py` opens an input wherever it is. `url_lists.py` reads a list of URLs from it, with the help of
`delimited.py` and `sitemaps.py`, and `warc_reader.py` reads an archive. `payloads.py` undoes HTTP's encodings
of a body, and `documents.py` gives the text of a body that is not HTML, running `pdf_program.py` for a PDF.

`warc_writer.py` writes captures, `results.py` writes rows of decisions, and `report.py` writes HTML pages for
people. `training_rows.py` writes and reads the rows that renders leave for retraining. `locks.py` keeps two
processes from writing to one file.
"""
