"""The steps from a list of URLs to a table of labelled pages, for `jsgate collect` and `jsgate label`.

`collecting` fetches and renders each URL and stores both copies as a capture. `captures` reads them back, and
`labeller` compares the copies and computes the signals. It also applies a user's labels file (`label_files`) and a
reviewer's answers (`reviews`). `tables` stores the resulting rows as Parquet.
"""
