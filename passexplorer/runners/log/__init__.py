"""Reads the dumps that any LLVM prints between passes, as a trace."""
