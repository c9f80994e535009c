"""What the model sees of a page.

`outline` walks the tree once. `text`, `containers`, `scripts`, `noscript` and `fingerprints` each read one aspect of
that outline, and `survey` holds their readings. `declarations` names the numbers that are taken from a survey, and
`selection` computes those that one model asks for. `version_1` is the first extractor, kept for stored models.
"""
