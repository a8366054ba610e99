"""Turns what a compiler wrote into a summary. It runs in a worker, so it has no pandas."""
