"""The signals of extractor version 1, for the bundles and tables that name them.

The shipped model reads none of this. Do not improve it: a stored model was fitted to these very values.
"""
