"""Scores a model on pages that it was not trained on, and compares it with another.

`trials` chooses the pages that can judge a model fairly, and compares two models on them. `evaluator` puts the scores
together for `train`, `evaluate` and `retrain`. `report` writes them as a web page, with `tables` and `plots`.
"""
