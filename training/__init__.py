"""From tables of labelled pages to a model.

`splits` chooses the rows, `examples` makes arrays of them, and `fitting` fits the trees, with `calibration` for the
probabilities and thresholds. `trained_model` joins the result to the record of its pages, and `scores` measures it.
`reference` is the shipped training data, for which `synthetic`, `composition` and `cutouts` make up further pages.
`retraining` learns from the rows that renders leave, and says whether the result should go into service.
`evaluation/` judges and compares models, and `tracking/` keeps them in MLflow.
"""
