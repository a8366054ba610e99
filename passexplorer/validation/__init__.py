"""Decides whether a step is right: whether its result does only what its input may do."""
