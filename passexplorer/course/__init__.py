"""The course: marking its exercises, writing its notebooks to a folder, and the data-flow solver.

The notebooks import the four marking functions from here.
"""

from passexplorer.course.marking import check, one_pass, passes_in, require

__all__ = ["check", "one_pass", "passes_in", "require"]
