"""The options that several commands share, so that each is spelled and checked the same everywhere."""
