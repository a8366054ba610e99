"""A function's code in a form that does not depend on names, spelling or harmless order."""
