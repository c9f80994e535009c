"""`jsgate score`: a decision for every page of many lists, archives and files.

`job` runs it. `inputs` lists what there is to score, and `journal` records that and each finished row, so
that a stopped job resumes. `tasks` load pages, `scorer` turns them into rows, and `local` or `cluster` spreads
that work. At the end `destination` takes the result, and `counting`, `summary` and `report` describe it.
"""
