"""Runs both functions on given inputs, through the table of operations, to see them differ.

A difference counts only if nothing was approximated, the source has no undefined behaviour, and no
choice that the source may make gives what the target did. `confirm.py` is the way in.
"""
