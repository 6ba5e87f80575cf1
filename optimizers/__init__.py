"""Problems, directions, step rules, constraints and the one run loop."""
