"""Trials at rest, in Optuna's own tables."""
