"""Trials of any program, whose losses are read from what it prints."""
