"""`jsgate review`: a local web page on which a person corrects the automatic labels.

`cases` turns captures into the pages to review, and `ordering` puts the doubtful ones first. `session` holds that
queue with its answers, and saves each answer to the reviews file. `comparison` describes what a render gained, with
the help of `addresses`. `app` serves all of this as JSON to review.html, whose behaviour is in review.js and whose
elements are built by views.js.
"""
