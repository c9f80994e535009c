"""Everything that is computed from a page's HTML. The code here is pure: it reads no files and uses no network.

`html/` decodes and parses a page within limits. `content/` finds its text, links and Markdown, and what a render
gained. `signals/` holds what the model sees, which `extract.py` turns into a row of numbers, and `outcomes/`
recognises walls and redirects. `copy.py` holds one copy of a page, so that all of these share one parse, and
`whole_page.py` joins the static and the rendered copy into what a reader keeps.
"""
