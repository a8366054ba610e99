"""How a job ended, and why in plain words."""

import pickle
import re
import signal
from dataclasses import dataclass
from typing import Any

from passexplorer.engine import python_failures
from passexplorer.engine.limits import Limits
from passexplorer.engine.log import Log
from passexplorer.engine.stack import Stack
from passexplorer.engine.worker import CANNOT_LOAD
from passexplorer.errors import RunError
from passexplorer.store.schema import OUT_OF_MEMORY, Cause, DoneRow, FailureRow

# A compiler or llvmlite that runs out of memory says so only in its output.
_ALLOCATION_FAILED = re.compile(
    rb"LLVM ERROR: out of memory|std::bad_alloc|memory allocation of \d+"
)
_TAIL_BYTES = 1500
ASK_THE_DOCTOR = "Run `passexplorer doctor`, which says how to mend it."


@dataclass(frozen=True)
class Outcome:
    """How a job ended, with its result, its log and what it printed."""

    code: int | None  # minus the signal that killed it; None if it ran out of time
    result: bytes
    log: Log
    output: bytes  # both standard streams
    limits: Limits
    stack: Stack | None = None  # if LLVM crashed

    @property
    def is_done(self) -> bool:
        """Whether the job was a run of a pipeline that did all that was asked."""
        return len(self.log[DoneRow]) > 0

    @property
    def failure(self) -> Cause | None:
        """Why our LLVM stopped with a fatal error, if it did."""
        rows = self.log[FailureRow]
        return Cause(rows["cause"][0]) if len(rows) else None

    @property
    def failure_detail(self) -> str:
        """The text that our LLVM logged with the cause of its fatal error."""
        return str(self.log.strings[self.log[FailureRow]["detail"][0]])

    @property
    def output_tail(self) -> bytes:
        """The end of the output, if the job was not a run that finished."""
        return b"" if self.is_done else self.output[-_TAIL_BYTES:]

    @property
    def limit_passed(self) -> str | None:
        """The limit that stopped the job, if one did."""
        if self.code is None:
            return f"ran past the time limit of {self.limits.seconds:g} s"
        if self.failure == Cause.PYTHON:
            return python_failures.limit_passed(self.failure_detail)
        is_out_of_room = self.code in (OUT_OF_MEMORY, -signal.SIGXFSZ)
        if is_out_of_room or (self.code and _ALLOCATION_FAILED.search(self.output_tail)):
            return f"ran past the memory limit of {self.limits.memory_mb:g} MB"
        return None

    def cause(self, printed_from: int = 0, fatal_error: str = "") -> str:
        """The end of a sentence that says what stopped the job, with the end of its output.

        `fatal_error` takes the place of "stopped with a fatal error", if the caller knows more.
        """
        if self.failure == Cause.PYTHON:
            return python_failures.in_words(self.failure_detail, self.output[printed_from:])
        if limit := self.limit_passed:
            return f"{limit}. To allow more, pass limits=px.Limits(...)."
        printed = self.output[printed_from:][-_TAIL_BYTES:].decode(errors="replace").strip()
        if self.code == CANNOT_LOAD:
            return f"could not load what it needs: {printed}\n{ASK_THE_DOCTOR}"
        # llvmlite's LLVM logs no failure, so its fatal errors are known only by their text.
        is_fatal = self.failure is not None or "LLVM ERROR" in printed
        if is_fatal or self.code is None or self.code >= 0:
            ending = fatal_error or "stopped with a fatal error"
        else:
            name = signal.Signals(-self.code).name
            ending = f"crashed with {name} ({(signal.strsignal(-self.code) or '').lower()})"
        return f"{ending}:\n{printed}" if printed else f"{ending}."

    def stack_lines(self) -> str:
        """A line break and the stack, to end a crash's message with, or "" if it would not help."""
        would_help = not self.limit_passed and self.failure != Cause.BROKEN_IR
        return f"\n{self.stack.text}" if self.stack and would_help else ""

    def value(self, doing: str) -> Any:
        """What the job returned. Raises what it raised, or a RunError that begins with `doing`."""
        if self.code != 0:
            message = f"{doing} {self.cause()}{self.stack_lines()}"
            raise RunError(message, output=self.output.decode(errors="backslashreplace"))
        answer = pickle.loads(self.result) if self.result else None
        if isinstance(answer, Exception):
            raise answer
        return answer
