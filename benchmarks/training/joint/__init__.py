"""The learning rate searched together with other hyperparameters, on real training."""
