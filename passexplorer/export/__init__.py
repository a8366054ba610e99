"""Writes a trace out: as a saved file, a script, a lit test or slides."""
