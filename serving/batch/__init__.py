"""`jsgate score`, which decides every page of many URL lists, archives and files.

`job` runs it. `inputs` lists the items to score, and `journal` stores them and each finished row, so that a
stopped job can resume; `logins` keeps passwords out of that store. Each of the `tasks` loads its pages with
`loading`, and `scorer` turns them into rows. `local` spreads the tasks over this machine's cores, and `cluster`
over Dask. At the end `destination` puts the result in place, and `counting`, `summary` and `report` describe
it.
"""
