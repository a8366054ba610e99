"""Finds where two runs really part, by following each difference in a function's code."""
