"""Watches one step run again, to list its edits and its single rewrites."""
