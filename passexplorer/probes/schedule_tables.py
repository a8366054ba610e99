"""A scheduler's regions as tables and as a graph."""

from numbers import Integral

import pandas as pd

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Edge, Node
from passexplorer.ir.listing import short_name
from passexplorer.probes.machine_lines import source_line_of
from passexplorer.probes.marks import OUR_VIEW, is_of_other_llvm, marked_table
from passexplorer.probes.schedules import Region, SchedulingUnit, schedule_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.frames import frame
from passexplorer.support.markup import counted, list_briefly

# How strongly the heading of a unit on the critical path is coloured.
_CRITICAL_HEAT = 0.5


def why_no_regions(run: RecordedRun, number: int) -> str:
    """The message for a scheduler's step that built no graph."""
    step = run.data.step(number)
    if step.skipped:
        return f"Step {number}, {step.name}, was skipped, so it built no dependence graph."
    return (
        f"Step {number}, {step.name}, built no dependence graph. Either this CPU does not use that "
        "scheduler, or the function has no two instructions in a row that it may reorder."
    )


def region_index(run: RecordedRun, number: int, region: int | str | None) -> int:
    """The index of the region that a user means: by number, by block, or with None the largest.

    A block's name means the largest region in that block.
    """
    regions = schedule_of(run, number).regions
    if not regions:
        raise InputError(why_no_regions(run, number))
    if isinstance(region, Integral) and not isinstance(region, bool):
        if not 0 <= int(region) < len(regions):
            raise InputError(
                f"Step {number} has no region {region}. It has {counted(len(regions), 'region')}, "
                "numbered from 0: see step.regions."
            )
        return int(region)
    candidates = list(range(len(regions)))
    if region is not None:
        block = str(region).removeprefix("%")
        candidates = [
            index
            for index, candidate in enumerate(regions)
            if block in (candidate.block, short_name(candidate.block))
            or block == candidate.block.split(".", 2)[-1]
        ]
    if not candidates:
        blocks = list_briefly([*dict.fromkeys(candidate.block for candidate in regions)])
        raise InputError(
            f"Step {number} has no region in a block {region!r}. Give a region's number, or one "
            f"of these blocks: {blocks}."
        )
    return max(candidates, key=lambda index: regions[index].size)


def regions_table(run: RecordedRun, number: int) -> pd.DataFrame:
    """The DataFrame of `Step.regions`."""
    regions, omissions = schedule_of(run, number)
    rows = (
        (region.block, region.position, region.size, region.moved, region.cycles)
        for region in regions
    )
    columns = {
        "block": str,
        "position": int,
        "instructions": int,
        "moved": int,
        "critical_path": int,
    }
    return marked_table(frame(rows, columns).rename_axis("region"), run, omissions)


def schedule_table(run: RecordedRun, number: int, index: int) -> pd.DataFrame:
    """The DataFrame of `Step.schedule`, for the region with an index."""
    regions, omissions = schedule_of(run, number)
    region = regions[index]
    critical = region.critical_units
    rows = [
        (
            unit.name,
            before,
            unit.place_after,
            unit.instruction.text,
            unit.latency,
            unit.depth,
            unit.height,
            before in critical,
            source_line_of(run, unit.instruction.recorded),
        )
        for before, unit in enumerate(region.units[:-1])
        if unit.instruction
    ]
    rows.sort(key=lambda row: row[2])
    columns = {
        "node": str,
        "before": int,
        "after": int,
        "text": str,
        "latency": int,
        "depth": int,
        "height": int,
        "critical": bool,
        "line": "Int64",
    }
    return marked_table(frame(rows, columns), run, omissions)


def dependences_table(run: RecordedRun, number: int, index: int) -> pd.DataFrame:
    """The DataFrame of `Step.dependences`, for the region with an index."""
    regions, omissions = schedule_of(run, number)
    region = regions[index]
    names, critical = [unit.name for unit in region.units], set(region.critical_path)
    rows = (
        (names[source], names[target], kind, latency, cause or None, position in critical)
        for position, (source, target, kind, latency, cause) in enumerate(region.dependences)
    )
    columns = {
        "source": str,
        "target": str,
        "kind": str,
        "latency": int,
        "cause": str,
        "critical": bool,
    }
    return marked_table(frame(rows, columns), run, omissions)


def _node_of(unit: SchedulingUnit, before: int, *, is_critical: bool) -> Node:
    """A unit as a node. Its picture leaves out the description of the memory that it accesses."""
    instruction, is_exit = unit.instruction, unit.name == "ExitSU"
    text = instruction.text if instruction else "the end of the block"
    label = f"{unit.name}  depth {unit.depth}"
    if unit.place_after != before:
        label += f", moved to {unit.place_after}"
    return Node(
        unit.name,
        (text.partition(" :: ")[0],),
        key=instruction.key if instruction else 0,
        faint=is_exit,
        label=label,
        heat=_CRITICAL_HEAT if is_critical else 0,
        text=text,
    )


def dependence_graph(run: RecordedRun, number: int, index: int) -> Graph:
    """The graph of the region with an index. It has the exit only if an edge leads there."""
    region: Region = schedule_of(run, number).regions[index]
    critical_units, critical_edges = region.critical_units, set(region.critical_path)
    nodes = [
        _node_of(unit, before, is_critical=before in critical_units)
        for before, unit in enumerate(region.units)
    ]
    edges = [
        Edge(source, target, str(latency), kind=kind, is_critical=position in critical_edges)
        for position, (source, target, kind, latency, _) in enumerate(region.dependences)
    ]
    if not any(edge.target == region.size for edge in edges):
        nodes.pop()
    function = in_words(run.data.step(number).where)
    title = (
        f"Dependences of region {index} in {region.block} of {function}, with a critical path of "
        f"{counted(region.cycles, 'cycle')}"
    )
    if is_of_other_llvm(run):
        title += f" ({OUR_VIEW})"
    return Graph(title, nodes, edges)
