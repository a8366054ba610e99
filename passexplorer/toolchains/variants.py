"""Makes a variant of a Compilation, for any compiler, without running its front end."""

from collections.abc import Sequence

from passexplorer.engine.limits import Limits
from passexplorer.toolchains.as_loaded import run_as_loaded
from passexplorer.toolchains.compilation import Compilation


def _examined(compilation: Compilation, limits: Limits) -> Compilation:
    """Return a copy whose `pipeline` is worked out again from its arguments."""
    compiler = compilation.toolchain
    examined = run_as_loaded(compilation, lambda shown: compiler.examine(shown, limits)).result
    return compilation.replace(pipeline=examined.pipeline)


def with_arguments(compilation: Compilation, args: Sequence[str], limits: Limits) -> Compilation:
    """Return a copy with more arguments for the compiler, and the pipeline that they give."""
    return _examined(compilation.toolchain.with_arguments(compilation, args), limits)


def at_level(compilation: Compilation, level: str, limits: Limits) -> Compilation:
    """Return a copy that runs the compiler's plain pipeline for a level, such as "O2"."""
    return _examined(compilation.toolchain.at_level(compilation, level), limits)
