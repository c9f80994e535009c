"""The options that several commands share, so that each is spelled and checked the same everywhere.

`gate`, `memory`, `fetch`, `browser` and `label_rule` each declare the flags of one part of the product.
`config_file` reads flags from TOML. `numbers`, `outputs` and `tables` check and load what the flags name.
"""
