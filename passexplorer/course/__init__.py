"""The course: marking its exercises, writing its notebooks to a folder, and the data-flow solver.

The notebooks import the marking functions from here. They are loaded on first use, so that a
Python pass that calls the solver does not wait for pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
