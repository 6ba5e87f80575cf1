"""Curves, verdicts and the recommendation: pure functions of trials."""
