"""Runs in the script's own Python, from 3.8 on, and imports only the standard library."""
