"""The commands that lead to a trained model, one file each.

`sample`, `collect`, `review` and `label` turn a list of URLs into a table. `train`, `evaluate` and `promote` turn
the table into a model in service. `retrain` does those last three steps at once, from the rows that a crawl's
renders leave.
"""
