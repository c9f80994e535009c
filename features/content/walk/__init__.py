"""One pass over a parsed page, from which its text, links, zones and Markdown are all made.

`reader.py` makes the pass. It leaves a list of passages, a list of links, and a tree of the boxes that `boxes.py`
defines. On the way, `placing.py` finds what a browser shows somewhere else than the markup has it, `notation.py`
spells formulas and exponents as plain text, `spacing.py` says where a space belongs, and `marks.py` reads the few
attributes and class names that help to tell an element's zone.
"""
