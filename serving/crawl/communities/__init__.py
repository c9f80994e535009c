"""`jsgate communities`: related sites in a crawl's link graph."""
