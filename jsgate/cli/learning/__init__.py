"""The commands that lead from a list of URLs to a trained model."""
