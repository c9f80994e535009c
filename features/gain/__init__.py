"""A page's text and links, what a render adds to them, and the label that follows."""
