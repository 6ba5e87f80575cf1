"""Searches: each maps the trials so far to its next proposals, and runs nothing."""
