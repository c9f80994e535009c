"""The service's limits. The client's batches keep to the defaults."""

MAX_BODY_BYTES = 32 * 1024 * 1024
MAX_BATCH_PAGES = 256
CONCURRENCY = 256
RELOAD_SECONDS = 5.0

HELD_BODIES = 8
"""A worker holds at most this many of the largest bodies' worth of bytes."""
MAX_JSON_STRUCTURE = 1024 * 1024
"""Bytes of a JSON body outside its strings: `[{},{},...]` grows twenty-fold when parsed."""
UPLOAD_SECONDS = 20
