"""Decoding, limits, parsing, selectors, URLs and words: how any page is read."""
