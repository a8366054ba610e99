"""Adds up the `-ftime-trace` of a clang that cannot load our plugin, by pass and by function."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.projects.reading.stages import StageFunction, StageReport, counts_spills
from passexplorer.projects.summary import BACK_END, OPTIMISER, PassSummary

_MICROSECONDS = 1e6
_STAGE_OF_EVENT = {"Optimizer": OPTIMISER, "CodeGenPasses": BACK_END}
# The detail of each event directly inside one of these is a function.
_ADAPTORS = ("ModuleToFunctionPassAdaptor", "CGSCCToFunctionPassAdaptor")
# The detail of one of these is the title of a pass of the back end.
_BACK_END_PASS_EVENTS = ("RunPass", "RunLoopPass")


class _OpenEvent(NamedTuple):
    """An event that later ones may be inside, and what their time is charged to by default."""

    name: str
    detail: str
    start: int
    pass_name: str
    functions: tuple[str, ...]


class _StageTimes:
    """The microseconds of one stage. An event's time leaves out that of the events inside it."""

    def __init__(self, stage: str, event: dict[str, Any]) -> None:
        self._stage = stage
        self.start = event["ts"]
        self._duration = event["dur"]
        self._open = [_OpenEvent(event["name"], "", self.start, "", ())]
        self._runs = Counter[str]()
        self._times = Counter[tuple[str, tuple[str, ...]]]()

    def _functions_of(self, name: str, detail: str, outer: _OpenEvent) -> tuple[str, ...]:
        """Return the functions that an event is about."""
        if name == "OptFunction":
            return (detail,)
        if self._stage == OPTIMISER and detail.startswith("(") and detail.endswith(")"):
            return tuple(symbol for symbol in detail[1:-1].split(", ") if symbol != "...")
        # An adaptor also asks for analyses of its own unit.
        if outer.name in _ADAPTORS and detail not in ("", "[module]", outer.detail):
            return (detail,)
        return outer.functions

    def add(self, event: dict[str, Any]) -> None:
        """Count an event. Events come from the last to the first, each before those inside it."""
        while len(self._open) > 1 and event["ts"] < self._open[-1].start:
            self._open.pop()
        outer = self._open[-1]
        name, detail = event["name"], event.get("args", {}).get("detail", "")
        pass_name = outer.pass_name
        if self._stage == OPTIMISER or name in _BACK_END_PASS_EVENTS:
            pass_name = detail if name in _BACK_END_PASS_EVENTS else name
            self._runs[pass_name] += 1
        functions = self._functions_of(name, detail, outer)
        self._times[outer.pass_name, outer.functions] -= event["dur"]
        self._times[pass_name, functions] += event["dur"]
        self._open.append(_OpenEvent(name, detail, event["ts"], pass_name, functions))

    def report(self, seconds_before: float) -> StageReport:
        """Return the stage's times, with no remarks."""
        by_pass = defaultdict[str, float](float)
        by_function = defaultdict[str, float](float)
        by_both = defaultdict[str, dict[str, float]](dict)
        for (pass_name, functions), microseconds in self._times.items():
            # The trace rounds each time, so those inside an event may add up to more than it.
            seconds = max(microseconds, 0) / _MICROSECONDS
            by_pass[pass_name] += seconds
            for symbol in functions:
                share = seconds / len(functions)
                by_function[symbol] += share
                by_both[pass_name][symbol] = by_both[pass_name].get(symbol, 0) + share
        passes = []
        for name, runs in self._runs.items():
            slowest = max(by_both[name], key=by_both[name].__getitem__, default="")
            passes.append(PassSummary(self._stage, name, "", None, runs, by_pass[name], slowest))
        functions_run_on = [StageFunction(*item) for item in by_function.items()]
        seconds = self._duration / _MICROSECONDS
        return StageReport(
            stage=self._stage,
            module="",
            seconds=seconds,
            seconds_before=seconds_before,
            passes=passes,
            functions=functions_run_on,
            remarks=[],
            counts_spills=counts_spills(passes),
        )


def read_time_trace(path: Path) -> list[StageReport]:
    """Return the stages in a time trace, in order and with no remarks."""
    events = json.loads(path.read_text(errors="replace"))["traceEvents"]
    stages: list[_StageTimes] = []
    # LLVM lists each event after those inside it, and then the totals.
    for event in reversed(events):
        if event["ph"] != "X" or event["name"].startswith("Total "):
            continue
        if event["name"] in _STAGE_OF_EVENT:
            stages.append(_StageTimes(_STAGE_OF_EVENT[event["name"]], event))
        elif stages and event["ts"] >= stages[-1].start:
            stages[-1].add(event)
    return [stage.report(stage.start / _MICROSECONDS) for stage in reversed(stages)]
