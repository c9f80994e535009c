"""The model that turns a page's signals into a probability.

`bundle` is a trained model as it is stored, and `shipped/` holds the one that comes with jsgate. `forest` scores a page
with its trees, and `explanation` puts that score into words. `registry` finds a model by its folder or its MLflow name,
through `mlflow_store`.
"""
