"""`jsgate collect` and `jsgate label`: from URLs to captures to a labelled table."""
