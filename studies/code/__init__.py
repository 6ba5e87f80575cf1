"""Trials of users' own training: commands, callables and models."""
