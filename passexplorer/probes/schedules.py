"""The dependence graphs that a scheduler used in one step, with their critical paths."""

import graphlib
import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

from passexplorer.probes.inside.lone_pass import is_on_function
from passexplorer.probes.inside.machine_repeats import (
    MachineRepeat,
    repeat_machine_step,
)
from passexplorer.probes.inside.machine_text import RecordedInstruction
from passexplorer.probes.inside.reasons import why_not_watch
from passexplorer.probes.probe import probe
from passexplorer.runners.runner import RecordedRun

SCHEDULERS = ("machine-scheduler", "postmisched", "post-RA-sched")


class Dependence(NamedTuple):
    """An edge of a region's graph, between two of its units, which are given by their indices."""

    source: int
    target: int
    # A key of graphs/edge_kinds.py.
    kind: str
    latency: int
    # The register that it is about, or else LLVM's word for it, such as "may alias".
    cause: str


class SchedulingUnit(NamedTuple):
    """An instruction of a region, or the region's exit."""

    # LLVM's name for it, such as "SU(3)" or "ExitSU".
    name: str
    # As the step left it. The exit has none if the region reaches the end of its block.
    instruction: RecordedInstruction | None
    # Its place in the region after the step. Its index is its place before.
    place_after: int
    latency: int
    # The longest sum of latencies on a path to it, and on one from it.
    depth: int
    height: int


@dataclass(frozen=True)
class Region:
    """A stretch of a block that a scheduler ordered as a whole."""

    block: str
    block_key: int
    # The position of its first instruction in the function.
    position: int
    # The last one is the exit.
    units: list[SchedulingUnit]
    dependences: list[Dependence]
    # The indices of the dependences on one longest path, from its start.
    critical_path: list[int]

    @property
    def size(self) -> int:
        """How many instructions it has."""
        return len(self.units) - 1

    @property
    def cycles(self) -> int:
        """The length of its critical path."""
        return max(unit.depth for unit in self.units)

    @property
    def moved(self) -> int:
        """How many of its instructions have another place after the step."""
        return sum(unit.place_after != index for index, unit in enumerate(self.units))

    @property
    def critical_units(self) -> set[int]:
        """The indices of the units on its critical path."""
        edges = [self.dependences[index] for index in self.critical_path]
        return {end for edge in edges for end in (edge.source, edge.target)}


class StepSchedule(NamedTuple):
    """The regions of a scheduler's step, in the order of the code."""

    regions: list[Region]
    # What a log did not show of the IR on which the step was repeated.
    omissions: tuple[str, ...]


def _depths_and_heights(count: int, edges: list[Dependence]) -> tuple[list[int], list[int]]:
    """The longest sum of latencies on a path to each unit, and on one from it."""
    sorter: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for edge in edges:
        sorter.add(edge.target, edge.source)
    # A target's mutation may add an edge that leads to an earlier instruction.
    ranks = {unit: rank for rank, unit in enumerate(sorter.static_order())}
    in_order = sorted(edges, key=lambda edge: ranks[edge.source])
    depths, heights = [0] * count, [0] * count
    for edge in in_order:
        depths[edge.target] = max(depths[edge.target], depths[edge.source] + edge.latency)
    for edge in reversed(in_order):
        heights[edge.source] = max(heights[edge.source], heights[edge.target] + edge.latency)
    return depths, heights


def _critical_path(depths: list[int], edges: list[Dependence]) -> list[int]:
    """The indices of the edges on a longest path. Of paths that tie, it prefers one of data."""
    leading_to: dict[int, int] = {}
    for index, edge in enumerate(edges):
        is_tight = depths[edge.source] + edge.latency == depths[edge.target] > 0
        if is_tight and (edge.target not in leading_to or edge.kind == "data"):
            leading_to[edge.target] = index
    unit = max(reversed(range(len(depths))), key=depths.__getitem__)
    path = []
    while unit in leading_to:
        path.append(leading_to[unit])
        unit = edges[path[-1]].source
    return path[::-1]


def _region_of(logged: dict[str, Any], code: dict[int, tuple[int, RecordedInstruction]]) -> Region:
    """A region of the job's answer. `code` has each instruction's position after the step."""
    edges = [Dependence(*edge) for edge in logged["edges"]]
    nodes = logged["nodes"]
    depths, heights = _depths_and_heights(len(nodes) + 1, edges)
    positions = sorted(code[number][0] for number, _ in nodes)
    places = dict(zip(positions, itertools.count()))
    units = []
    for index, (number, latency) in enumerate(nodes):
        position, instruction = code[number]
        units.append(
            SchedulingUnit(
                f"SU({index})",
                instruction,
                places[position],
                latency,
                depths[index],
                heights[index],
            )
        )
    boundary = code[logged["exit"]][1] if logged["exit"] in code else None
    units.append(SchedulingUnit("ExitSU", boundary, len(nodes), 0, depths[-1], 0))
    _, first = code[nodes[0][0]]
    return Region(
        first.block, first.block_key, positions[0], units, edges, _critical_path(depths, edges)
    )


def _regions_in(repeat: MachineRepeat) -> list[Region]:
    """A repeat's regions. Of one that was scheduled several times, it has the last graph."""
    (instructions,) = repeat.after.values()
    code = {item.number: (position, item) for position, item in enumerate(instructions)}
    regions = {}
    for logged in repeat.answer["regions"]:
        # A GPU's scheduler may recompute a value elsewhere, and then schedule the region again.
        if logged["nodes"] and all(number in code for number, _ in logged["nodes"]):
            region = _region_of(logged, code)
            regions[region.position] = region
    return [regions[position] for position in sorted(regions)]


def _why_no_schedule(run: RecordedRun, number: int | None) -> str:
    """Why a step, or with None any step, has no dependence graph to show; "" if it may have."""
    if number is not None and (name := run.data.step(number).name) not in SCHEDULERS:
        return (
            f"Step {number}, {name}, is not a scheduler of machine code. In a run with "
            f"codegen=True, these are: {', '.join(SCHEDULERS)}."
        )
    return why_not_watch(run, number)


@probe("Finding the schedulers", lambda run, _: why_not_watch(run, None))
def scheduler_steps(run: RecordedRun, function: str) -> list[int]:
    """The numbers of the steps in which a scheduler was given a function."""
    numbers = is_on_function(run.data, function).nonzero()[0].tolist()
    return [number for number in numbers if run.data.step(number).name in SCHEDULERS]


@probe("Watching the scheduler", _why_no_schedule)
def schedule_of(run: RecordedRun, number: int) -> StepSchedule:
    """The regions that a step scheduled. It has none if the target turns that scheduler off."""
    schedule_of.require(run, number)
    repeat = repeat_machine_step(run, number, "watch_schedule")
    return StepSchedule(_regions_in(repeat), repeat.omissions)
