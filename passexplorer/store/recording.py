"""A trace's data, and its replayer if it has one. A Trace, its Steps and its views show this."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from passexplorer.errors import InputError
from passexplorer.markup import counted
from passexplorer.store.data import TraceData
from passexplorer.store.history import History
from passexplorer.store.replayer import Edit, Remark, Replayer

_Derived = TypeVar("_Derived")
CANNOT_REPLAY = "This needs LLVM to run the pipeline again, and this trace has only its recording."
_IS_INSIDE = (
    "This needs LLVM to run the pipeline again, and it cannot stop inside a step. Ask about the "
    "whole step, before or after it. Here there are each function's text, diffs and graphs."
)


class Recording:
    """One run."""

    def __init__(
        self,
        data: TraceData,
        replayer: Replayer | None = None,
        known_edits: list[list[Edit]] | None = None,
    ) -> None:
        self.data = data
        # Those of each step, if this is the inside of another run's step.
        self.known_edits = known_edits
        self.history = History(data)
        self.can_replay = replayer is not None
        self.why_no_replay = CANNOT_REPLAY if known_edits is None else _IS_INSIDE
        self._replayer = replayer
        self._derived: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.RLock] = {}

    @property
    def replayer(self) -> Replayer:
        """Raises `InputError` if there is none."""
        if self._replayer is None:
            raise InputError(self.why_no_replay)
        return self._replayer

    def hints(self) -> list[str]:
        """The replayer's, or those that were kept."""
        return self._replayer.hints() if self._replayer else list(self.data.notes)

    def quick_hints(self) -> list[str]:
        """Those that take no further run."""
        return self._replayer.quick_hints() if self._replayer else list(self.data.notes)

    def remarks(self) -> list[Remark]:
        """Those that were kept, or the replayer's."""
        return self.replayer.remarks() if self.data.remarks is None else list(self.data.remarks)

    def shell_script(self) -> str:
        """The one that was saved, or the replayer's."""
        return self.data.shell_script or self.replayer.shell_script()

    def python_script(self) -> str:
        """The one that was saved, or the replayer's."""
        return self.data.python_script or self.replayer.python_script()

    def afresh(self) -> "Recording":
        """The same run, with nothing `derived` yet."""
        return Recording(self.data, self._replayer, self.known_edits)

    def derived(self, make: Callable[..., _Derived], *arguments: Hashable) -> _Derived:
        """`make(self, *arguments)`, which is worked out once."""
        key = (make, *arguments)
        if key not in self._derived:
            # Several views may ask at once for what takes a replay.
            with self._locks.setdefault(key, threading.RLock()):
                if key not in self._derived:
                    self._derived[key] = make(self, *arguments)
        found: _Derived = self._derived[key]
        return found

    @property
    def title(self) -> str:
        """What ran on what."""
        pipeline = self.data.pipeline or "no passes"
        shown = pipeline if len(pipeline) <= 100 else f"{pipeline[:97]}..."
        return f"{shown}{' and code generation' * self.data.generates_code} on {self.data.program}"

    @functools.cached_property
    def summary(self) -> str:
        """How it went."""
        steps, failed = self.data.steps, "" if self.data.is_complete else ", then it failed"
        changed = int(steps["changed"].sum())
        return f"{counted(len(steps), 'step')}, {changed:,} of which changed the IR{failed}"

    def __deepcopy__(self, _: object) -> "Recording":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return Recording, (self.data, self._replayer, self.known_edits)
