"""`jsgate communities`, which finds groups of related sites in a crawl's link graph.

`link_graph` reads the links between sites from the crawl's rows, and drops the pages that repeat another.
`cores` drops the targets that nearly every site links to, prunes the pages and targets that have too few links,
and lists the groups that remain.
"""
