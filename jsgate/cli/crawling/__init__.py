"""The commands that get the content of pages, and those that read a finished crawl."""
