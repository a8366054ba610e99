"""The source's variables, from a run that has full debug information or is made again with it."""
