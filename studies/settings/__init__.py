"""The parts of a spec that name a problem or other hyperparameters."""
