"""One run as the engine logged it. A Trace and its Steps and Snapshots are views of this."""

import dataclasses
import functools
import re
import struct
from collections import defaultdict
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from passexplorer.engine import llvm
from passexplorer.engine.history import History
from passexplorer.engine.limits import Limits
from passexplorer.engine.log import FIELDS, SCOPES, Frame, Log
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.inputs.program import Program
from passexplorer.pipeline import flags, machine, names, plugins
from passexplorer.pipeline.plan import Plan

Table = npt.NDArray[Any]
_FILE_HEAD = struct.Struct("qq")


def table(log: Log, kind: Frame) -> Table:
    """All the rows of one kind, as a structured array."""
    fields = [(name, np.int64) for name in FIELDS[kind].split()]
    return np.frombuffer(log.rows[kind], fields)


class Recording:
    """The log of a run, and what it takes to run it again."""

    def __init__(self, program: Program, plan: Plan, request: Request, outcome: Outcome) -> None:
        self.program = program
        self.plan = plan
        self.request = request
        self.outcome = outcome
        self.limits = outcome.limits
        self.log = log = outcome.log
        self._plugin_builds = list(map(plugins.digest, plan.plugins))
        # LLVM knows a plugin's pass by its class alone.
        plugin_names = {e.class_name: e.name for e in plan.registry.entries if e.class_name}
        self.strings = log.strings
        self.names = [plugin_names.get(s, s) for s in log.strings] if plugin_names else log.strings
        self.history = History(log)
        # The ledgers of the functions that have been asked about.
        self.ledgers: dict[str, Any] = {}
        self.start = table(log, Frame.START)[0]
        # One row of each for every finished step. `begun` has the unfinished ones too.
        self.begun = table(log, Frame.BEGIN)
        self.ends = table(log, Frame.END)
        self.begins = self.begun[self.ends["begin"]]
        self.is_complete = bool(log.frames[Frame.DONE])

    def __deepcopy__(self, _: object) -> "Recording":
        return self

    def __reduce__(self) -> NoReturn:
        raise InputError("A trace cannot be pickled. Keep its tables and texts, or use to_html.")

    def name_of(self, step: int) -> str:
        """The pass that a finished step ran."""
        return self.names[int(self.begins["name"][step])]

    def functions_of(self, step: int) -> list[str]:
        """The functions that a finished step was given; none for a module."""
        row = self.begins[step]
        if row["function"]:
            return [self.strings[int(row["function"])]]
        return self.strings[int(row["unit"])].split(", ") if row["unit"] else []

    def scope_of(self, step: int) -> str:
        """The kind of unit that a finished step was given."""
        return SCOPES[int(self.begins["scope"][step])]

    @property
    def last_version(self) -> int:
        """The version with which the run ended, or that the failing step was given."""
        if self.is_complete:
            return self.history.latest
        if (row := self.unfinished) is not None:
            return int(self.begun["version"][row])
        return int(self.ends["version"][-1]) if len(self.ends) else 1

    @property
    def final_version(self) -> int:
        """The same, but before code generation in a run that finished."""
        if self.is_complete:
            return int(table(self.log, Frame.FINAL)["version"][0])
        return self.last_version

    @property
    def unfinished(self) -> int | None:
        """The row of `begun` for the step that was running when the run failed."""
        running = np.setdiff1d(np.arange(len(self.begun)), self.ends["begin"])
        return int(running[-1]) if len(running) else None

    def printed_before(self, step: int) -> int:
        """Where a step's share of the output starts."""
        return int(self.ends["printed"][step - 1]) if step else 0

    @functools.cached_property
    def remarks(self) -> Table:
        """The rows of the finished steps' remarks, with their text in place of its numbers."""
        log = llvm.remarks(self.repeatable(), self.limits, len(self.ends))
        rows = table(log, Frame.REMARK)
        rows = rows[rows["step"] < len(self.ends)]
        text = ("kind", "function", "message", "header")
        fields = FIELDS[Frame.REMARK].split()
        spelled = rows.astype([(field, object if field in text else np.int64) for field in fields])
        for field in text:
            spelled[field] = np.array(log.strings, object)[rows[field]]
        return spelled

    @functools.cached_property
    def files(self) -> dict[int, list[bytes]]:
        """The contents of the files that each step wrote."""
        written = defaultdict(list)
        for frame in self.log.frames[Frame.FILE]:
            written[_FILE_HEAD.unpack_from(frame)[0]].append(frame[_FILE_HEAD.size :])
        return dict(written)

    def repeatable(self) -> Request:
        """The request, for a run that must take the same course as this one."""
        if list(map(plugins.digest, self.plan.plugins)) != self._plugin_builds:
            raise RunError("A plugin has been rebuilt since this trace was made. Run it again.")
        return self.request

    def replay(self, point: int, *, after: bool) -> str:
        """The module at one point. LLVM is deterministic, so it is not stored but made again."""
        return llvm.replay(self.repeatable(), self.limits, [point], after=after)[0]


def execute(
    program: Program, plan: Plan, limits: Limits, watcher: Watcher | None = None
) -> Recording:
    """Run a plan. A run that fails once its passes have started is returned, not raised."""
    plan = dataclasses.replace(plan, on_mir=program._is_mir)
    request = plan.request(program._data, program.name)
    outcome = llvm.record(request, limits, watcher)
    # A result can only be an error: the back end may refuse a request after the optimiser has run.
    if not outcome.result and (outcome.log.rows[Frame.BEGIN] or outcome.log.frames[Frame.DONE]):
        recording = Recording(program, plan, request, outcome)
        # A pass that takes for granted what only loop-mssa offers cannot be known beforehand.
        if b"does not preserve MemorySSA" in outcome.last_words and not plan.lean_memory_ssa:
            lean = dataclasses.replace(plan, lean_memory_ssa=True)
            if lean.elements != plan.elements:
                return execute(program, lean, limits, watcher)
        if lacking := re.search(rb"LLVM ERROR: wrong stage: (.*)", outcome.last_words):
            name = recording.names[recording.begun["name"][-1]]
            raise PipelineError(machine.wrong_stage(name, lacking[1].decode()))
        return recording
    printed = outcome.last_words.decode(errors="replace").strip()
    if outcome.code is not None and outcome.code > 0 and not outcome.limit_passed:
        raise PipelineError(f"LLVM refused to set the run up:\n{printed}")
    try:
        outcome.value("Setting the run up")
    except PipelineError as problem:
        message = str(problem) or printed
        better = flags.explain(message) or names.explain(message, plan.elements, plan.registry)
        raise PipelineError(better) from None
    raise PipelineError(f"A flag made LLVM stop before any pass ran:\n{printed}")
