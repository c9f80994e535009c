"""The model: its bundle, trees, registry and explanations, and the one that ships."""
