"""An interactive LLVM pass explorer for Jupyter.

import passexplorer as px

px.Explorer("f.c")                  # the widget
trace = px.run("f.c", "default<O2>")
trace.steps                         # a DataFrame
trace[5].diff()
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that a worker starts without pandas, and
# a script without the widgets.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "load_ipython_extension"]
