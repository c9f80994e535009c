"""The HTTP service and its client, batch scoring, and the gate inside crawlers."""
