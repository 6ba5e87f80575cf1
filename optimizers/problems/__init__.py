"""What can be minimised: test functions, formulas, models of a table, and matrices."""
