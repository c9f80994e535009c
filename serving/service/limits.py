"""The service's limits. The client's batches keep to the defaults."""

MAX_BODY_BYTES = 32 * 1024 * 1024
MAX_BATCH_PAGES = 256
CONCURRENCY = 256
RELOAD_SECONDS = 5.0

HELD_BODIES = 8
"""The bodies that a worker holds at one time may add up to this many times the largest allowed body."""
MAX_JSON_STRUCTURE = 1024 * 1024
"""The most bytes of a JSON body outside its strings, since `[{},{},...]` grows twenty-fold when parsed."""
UPLOAD_SECONDS = 20
