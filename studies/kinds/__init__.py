"""Jobs that are made of studies."""
