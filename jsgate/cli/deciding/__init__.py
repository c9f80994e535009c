"""The commands that decide pages without rendering them, one by one, in batches or over HTTP."""
