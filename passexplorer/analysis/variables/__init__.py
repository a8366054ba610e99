"""Where each source variable is at each step, and the steps that lose it."""
