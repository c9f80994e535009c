"""The gate over HTTP, on BentoML."""
