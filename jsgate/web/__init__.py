"""The network: `fetch` downloads a page and `browser` renders it."""
