"""How long a job may take, and how much memory."""

from dataclasses import dataclass
from numbers import Real

from passexplorer.errors import PipelineError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a run may use before it is stopped with a `RunError`.

    `seconds` is wall time. `memory_mb` bounds the worker's memory. It also bounds, separately,
    the size of the recording and the size of what the passes print.
    """

    seconds: float = 300
    memory_mb: float = 4096

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
                raise PipelineError(f"Limits: {name} must be a number above 0, not {value!r}.")


DEFAULT_LIMITS = Limits()


def checked_limits(given: object, default: Limits = DEFAULT_LIMITS) -> Limits:
    """Return the user's `limits=` argument, or the default for None. Raises for other types."""
    if not isinstance(given, Limits | None):
        raise PipelineError(
            f"limits takes px.Limits(...), as in px.Limits(seconds=5), not {given!r}."
        )
    return given or default
