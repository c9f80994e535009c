"""Keeps training runs and their models in MLflow.

`runs` logs a run and registers its model. The model carries `pyfunc_model`, which lets MLflow serve it, and a copy of
jsgate that `wheel` packs. `promotion` moves the `champion` alias, which names the model in service.
"""
