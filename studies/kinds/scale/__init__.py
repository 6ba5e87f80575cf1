"""Predicting the step size at a large size from studies at small ones."""
