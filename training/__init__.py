"""Turns tables of labelled pages into a model.

`splits` chooses the rows and `examples` makes arrays of them. `fitting` fits the trees, and `calibration` turns their
scores into probabilities and thresholds. `trained_model` keeps the result with a record of its pages, and `scores`
measures it. `retraining` learns from the rows that a crawl's renders leave.

`reference` reads and rebuilds the data that the shipped model is trained on. Its made-up pages come from `synthetic`,
which uses `variations` and `cutouts`. `evaluation/` judges and compares models, and `tracking/` keeps them in MLflow.
"""
