"""Scores a model on pages that it was not trained on, compares it with another, and reports that."""
