"""`jsgate sample`: chooses which pages of a long list to collect."""
