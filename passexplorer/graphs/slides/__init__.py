"""Lays out a series of CFGs or DAGs as slides. It knows nothing of traces."""
