"""What the model sees of a page: text, containers, scripts and fingerprints."""
