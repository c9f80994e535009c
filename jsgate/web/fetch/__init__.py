"""Downloads pages politely and safely.

`fetcher` is the way in. It follows redirects and retries failures, and asks `politeness` and `robots` when a
host may be contacted. Each single request goes through `transport`, over a connection from `connections`, and
`lenient` repairs malformed responses on the way. The result is a `Fetched` or a `FetchError`, both from
`fetched`. `remote_lists` and `web_file` read the user's own URL lists and archives from the web.

`settings` holds the user's choices and decides which requests get their credentials, `addresses` decides which
addresses may be reached, and `cookies` keeps what sites set. The engines use these three too, so a render obeys
the same rules as a download.
"""
