"""A data-flow solver, which keeps every iteration; and its tables and pictures."""
