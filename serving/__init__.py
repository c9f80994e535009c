"""The ways to put the gate to work.

`service/` serves it over HTTP, and `client` calls that service. `batch/` scores lists and archives, and `check`
loads the pages of `jsgate check`. `reader` gives single pages as a `read_page.ReadPage`, and `crawl/` crawls
whole sites. `scrapy_middleware`, with the other `scrapy_` files, and `crawlee_adapter` put the gate into those
crawlers. All that render pages get their gate from `visiting`, and `audits` saves audited pages.
"""
