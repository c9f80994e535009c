"""Downloads pages politely and safely.

`fetcher` is the way in. It follows redirects and tries again, while `politeness` and `robots` say when a
host may be asked, and `transport` makes each exchange over one of `connections`.
`settings` holds the user's choices and says which
request gets their credentials, and `addresses` says which addresses may be reached. The engines use those
two and `cookies` as well, so that a render obeys the same rules as a download.
"""
