"""Studies: find the edge of divergence, and measure a step size below it."""
