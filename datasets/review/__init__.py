"""The local web page for correcting labels."""
