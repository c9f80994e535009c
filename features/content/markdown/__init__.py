"""The main content is written as GitHub's Markdown, with headings, lists, tables, code, images and absolute links.

- A folded section, or a page that script is yet to reveal, gives its text.
- Each tab's label is written in bold before its panel.
- A button gives its text if it is a section's title, stands in a sentence or a cell, or states a figure or a path.
- React's streamed segments, shadow roots and slots are read in their place, with no engine.
- A frame of the same site is read in its place. Any other frame in the main content becomes a link.
- A formula of KaTeX, MathJax or MathML is written as code. It is the TeX, or else the formula spelt out in a line.
- Subscripts and exponents become `1011_2`, `2^n` and `2^(n + 1)`. Raised cents, a fraction and a footnote's mark
  become `$19.99`, `1 1/2` and `1990^3`.
- Ruby gives its base text without the readings, and a line break within Chinese or Japanese text adds no space.
- An image that loads late gets the address in its `data-src`, its `srcset` or the like.
- A cell that holds only an icon gives the icon's name, or `✓` or `✗` if its class says so.
- A cell that spans others, or a short row, is filled up with empty cells.
- A table or a list inside a cell is written in one line, as in `Leek, 4; Kale, 2`.
- A table that only lays the page out becomes paragraphs.

The plain text treats segments, frames, formulas, subscripts and ruby in the same way.

The Markdown holds no HTML, and whatever the page says is escaped. A link leads only to an `http`, `https`, `mailto`
or `tel` address, or to a relative one when the page's own address is unknown.

Elements that lie more than 128 deep are read as plain text and links. Lists and quotes are indented at most 8 deep.
Frames are read 3 deep and 100 to a page, and the rest become links.
"""

# `writer.py` goes through the page's boxes and writes each kind of element. `syntax.py` holds all the escaping,
# `structure.py` finds cells, items and lines of code, and `images.py` finds an image's address.
