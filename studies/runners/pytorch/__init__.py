"""Trials of a PyTorch model. Only `api` may be imported where torch is not installed."""
