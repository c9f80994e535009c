"""`jsgate crawl`: a Scrapy spider behind the gate's middleware, with a URL store that survives a kill."""
