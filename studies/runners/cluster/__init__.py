"""Trials on a Dask cluster. The search stays here, and workers only compute."""
