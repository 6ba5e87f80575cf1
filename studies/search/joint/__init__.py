"""One search over the step size and other settings of the user's code."""
