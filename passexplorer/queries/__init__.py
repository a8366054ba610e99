"""Questions about traces and pipelines that take a search, or many runs, to answer."""
