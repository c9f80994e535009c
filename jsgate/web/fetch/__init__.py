"""Polite HTTP: the address policy, robots.txt, redirects and the transport."""
