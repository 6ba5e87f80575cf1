"""A comparison of optimizers on one problem, each at its best."""
