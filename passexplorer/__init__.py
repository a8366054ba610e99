"""An interactive LLVM pass explorer for Jupyter.

import passexplorer as px

px.Explorer("f.c")                  # the widget
trace = px.run("f.c", "default<O2>")
trace.steps                         # a DataFrame
trace[5].diff()
"""

import importlib
import typing

if typing.TYPE_CHECKING:
    from passexplorer.engine.limits import Limits as Limits
    from passexplorer.errors import Error as Error
    from passexplorer.errors import InputError as InputError
    from passexplorer.errors import PipelineError as PipelineError
    from passexplorer.errors import RunError as RunError
    from passexplorer.graphs.graph import Graph as Graph
    from passexplorer.inputs.loading import example as example
    from passexplorer.inputs.loading import from_source as from_source
    from passexplorer.inputs.loading import load as load
    from passexplorer.inputs.program import Program as Program
    from passexplorer.pipeline.codegen import Codegen as Codegen
    from passexplorer.pipeline.flags import options as options
    from passexplorer.pipeline.registry import passes as passes
    from passexplorer.pipeline.target import Target as Target
    from passexplorer.pipeline.tuning import Tuning as Tuning
    from passexplorer.queries.bisection import bisect as bisect
    from passexplorer.queries.comparison import Comparison as Comparison
    from passexplorer.queries.comparison import compare as compare
    from passexplorer.queries.minimizing import minimize as minimize
    from passexplorer.queries.suggestions import suggest as suggest
    from passexplorer.queries.sweeping import sweep as sweep
    from passexplorer.trace.diffs import Diff as Diff
    from passexplorer.trace.diffs import diff as diff
    from passexplorer.trace.running import run as run
    from passexplorer.trace.snapshot import Snapshot as Snapshot
    from passexplorer.trace.step import Step as Step
    from passexplorer.trace.trace import Trace as Trace
    from passexplorer.ui.explorer import Explorer as Explorer
    from passexplorer.ui.knobs import Knobs as Knobs
    from passexplorer.ui.picker import Picker as Picker
    from passexplorer.ui.viewer import Viewer as Viewer

# Each name is imported on first use, so that a worker starts without pandas, and a script
# without the widgets.
_HOMES = {
    "Codegen": "pipeline.codegen",
    "Comparison": "queries.comparison",
    "Diff": "trace.diffs",
    "Error": "errors",
    "Explorer": "ui.explorer",
    "Graph": "graphs.graph",
    "InputError": "errors",
    "Knobs": "ui.knobs",
    "Limits": "engine.limits",
    "Picker": "ui.picker",
    "PipelineError": "errors",
    "Program": "inputs.program",
    "RunError": "errors",
    "Snapshot": "trace.snapshot",
    "Step": "trace.step",
    "Target": "pipeline.target",
    "Trace": "trace.trace",
    "Tuning": "pipeline.tuning",
    "Viewer": "ui.viewer",
    "bisect": "queries.bisection",
    "compare": "queries.comparison",
    "diff": "trace.diffs",
    "example": "inputs.loading",
    "from_source": "inputs.loading",
    "load": "inputs.loading",
    "minimize": "queries.minimizing",
    "options": "pipeline.flags",
    "passes": "pipeline.registry",
    "run": "trace.running",
    "suggest": "queries.suggestions",
    "sweep": "queries.sweeping",
}
__all__ = list(_HOMES)


def load_ipython_extension(shell: typing.Any) -> None:
    """Called by `%load_ext passexplorer`, which adds the `%%passes` cell magic."""
    from passexplorer.ui.magic import passes_magic

    shell.register_magic_function(passes_magic, "cell", "passes")


if not typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
