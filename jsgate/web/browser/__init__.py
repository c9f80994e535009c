"""Chromium: launching it, guarding its requests, and waiting for a page to settle."""
