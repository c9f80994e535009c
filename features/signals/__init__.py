"""What the model sees of a page.

`outline` walks the tree once, and `boilerplate` tells its menus and footers from its content. `text`, `containers`,
`gaps`, `scripts`, `state`, `noscript` and `fingerprints` each read one aspect of that outline, with the word lists of
`vocabulary`, and `survey` holds their readings. `declarations` names the numbers that are taken from a survey,
`selection` computes those that one model asks for, and `findings` puts them into words for an explanation.
`version_1` is the first extractor, which is kept unchanged for the models that were trained on it.
"""
