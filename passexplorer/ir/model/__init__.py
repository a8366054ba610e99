"""A module that LLVM has printed, read in full: every type, constant, flag and attribute.

This says what is written, and drops nothing. What it means is for `validation/` to say.
"""
