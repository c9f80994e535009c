"""Chromium as an engine: a pool of browsers, each of which keeps a tab for the sites that it rendered last."""
