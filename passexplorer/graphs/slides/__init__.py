"""Lays out a series of CFGs as slides. It knows nothing of traces."""
