"""Hints: what held a pass back, had no effect, or differs from the user's compiler."""
