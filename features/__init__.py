"""Bytes to DOM to text, links and named signals. Pure functions, no I/O."""
