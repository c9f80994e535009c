"""The service's default limits, which the client's batches also keep to."""

MAX_BODY_BYTES = 32 * 1024 * 1024
MAX_BATCH_PAGES = 256
CONCURRENCY = 256
