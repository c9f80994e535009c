"""What happens in a Chromium page, whether jsgate's engine, a crawler or the user opened it.

`launch.py` finds Chromium and gives its switches, with `authorities.py` for certificates and `cache_folder.py` for
what is kept between runs. `settling.py` leads a page through a render. It guards the page with `request_filter.py`
and follows its requests in `page_requests.py`. Through `page_script.py` it calls the scripts in `page/`, which wait
for timers, scroll, press buttons and write out the DOM.

`own_page.py` offers this render to users, and `cookie_loan.py` lends a page the fetcher's cookies.
`request_rules.py` and `snapshot.py` need no Playwright, and the light engine shares them.
"""
