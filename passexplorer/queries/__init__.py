"""Questions that take many runs, or two traces: bisect, compare, suggest, reduce and sweep."""
