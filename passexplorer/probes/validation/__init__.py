"""Asks whether a step is right: turns recorded IR into problems, and findings into Verdicts."""
