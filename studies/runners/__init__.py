"""Ways to run trials, behind one interface."""
