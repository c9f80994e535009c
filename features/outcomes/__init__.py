"""What a response is when it is not the page that was asked for.

`walls` says whether a page is a wall, with `challenges` for bot checks and `consent_walls` for consent. `redirects`
finds where a page sends its visitor, and `headers` reads what the response's headers say of both. `jsgate.rules` turns
these findings into decisions.
"""
