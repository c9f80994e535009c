"""Knowing a page again: by its address, by its content, and by the pattern of its URL."""
