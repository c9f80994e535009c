"""How any page is read, whatever is then asked of it.

`document` turns bytes into a tree, after `limits/` has ruled out a page that would be costly to parse; `media_types`
and `xhtml` help it with what is not plain HTML. `selectors` and `xpath` search a tree. `urls`, `sites` and `refresh`
read addresses. `words` says what a word is, and `phrases` and `trackers` list the strings that are looked for.
"""
