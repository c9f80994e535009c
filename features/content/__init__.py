"""A page's text, links, zones and Markdown, and the difference between its static and rendered copies."""
