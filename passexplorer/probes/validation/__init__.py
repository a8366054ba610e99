"""Validates steps: makes problems from recorded IR, and Verdicts from their conclusions."""
