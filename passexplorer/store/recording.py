"""The recorded data of one run, with a cache for what is worked out from it."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any, Self, TypeVar

from passexplorer.store.data import TraceData
from passexplorer.store.history import History
from passexplorer.support.markup import counted

_Result = TypeVar("_Result")


class Recording:
    """One run's data and the history of its module. It cannot run LLVM: see `RecordedRun`."""

    def __init__(self, data: TraceData) -> None:
        self.data = data
        self.history = History(data)
        self._cache: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.RLock] = {}

    def with_empty_cache(self) -> Self:
        """A copy that has cached nothing yet, for work whose results should not stay in memory."""
        fresh = object.__new__(type(self))
        vars(fresh).update(vars(self), history=History(self.data), _cache={}, _locks={})
        return fresh

    def cached(self, compute: Callable[..., _Result], *arguments: Hashable) -> _Result:
        """Return `compute(self, *arguments)`, which is called once for the same arguments."""
        key = (compute, *arguments)
        if key not in self._cache:
            # Several views may ask at once for something that takes a whole run.
            with self._locks.setdefault(key, threading.RLock()):
                if key not in self._cache:
                    self._cache[key] = compute(self, *arguments)
        result: _Result = self._cache[key]
        return result

    @property
    def title(self) -> str:
        """What ran on what, as in "default<O2> on f.c"."""
        pipeline = self.data.pipeline or "no passes"
        if len(pipeline) > 100:
            pipeline = f"{pipeline[:97]}..."
        if self.data.generates_code:
            pipeline += " and code generation"
        return f"{pipeline} on {self.data.program}"

    @functools.cached_property
    def summary(self) -> str:
        """How many steps ran, how many changed the IR, and whether the run failed."""
        steps = self.data.steps
        failed = "" if self.data.is_complete else ", then it failed"
        changed = int(steps["changed"].sum())
        return f"{counted(len(steps), 'step')}, {changed:,} of which changed the IR{failed}"

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return Recording, (self.data,)
