"""Splits, fitting, calibration, evaluation and MLflow."""
