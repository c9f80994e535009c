"""`jsgate communities`: related sites in a crawl's link graph.

`link_graph.py` reads from the rows who links to whom, and `cores.py` finds the groups in that graph.
"""
