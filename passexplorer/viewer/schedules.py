"""Answers the viewer's question about a scheduler's regions."""

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.structure import with_source_names
from passexplorer.ir.listing import ListingLine
from passexplorer.probes.schedule_tables import dependence_graph, region_index, why_no_regions
from passexplorer.probes.schedules import Region, schedule_of, scheduler_steps
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.viewer.lines import linked
from passexplorer.viewer.machine_protocol import RegionChoice, Schedule, ScheduledLine
from passexplorer.viewer.pictures import picture
from passexplorer.viewer.protocol import Picture


def _keys_of(region: Region) -> list[int]:
    """The identities of a region's instructions, without the one that ends it."""
    return [unit.instruction.key for unit in region.units[:-1] if unit.instruction]


def _choice_for(index: int, region: Region) -> RegionChoice:
    """A region's entry in the menu."""
    size = counted(region.size, "instruction")
    return {
        "label": f"{index}: {region.block}, {size}",
        "block": region.block_key,
        "keys": _keys_of(region),
    }


def _lines_of(run: RecordedRun, region: Region) -> list[ScheduledLine]:
    """A region's instructions in their new order."""
    files, critical = run.cached(SourceFiles), region.critical_units
    lines: list[ScheduledLine] = [
        {
            "line": linked(files, ListingLine(item.text, None, item.recorded)),
            "before": before,
            "after": unit.place_after,
            "latency": unit.latency,
            "depth": unit.depth,
            "isCritical": before in critical,
        }
        for before, unit in enumerate(region.units[:-1])
        if (item := unit.instruction)
    ]
    return sorted(lines, key=lambda line: line["after"])


def _picture_of(run: RecordedRun, number: int, index: int, key: int) -> Picture:
    """A region's picture. A large one has the part around an instruction, or its path's end."""
    region, files = schedule_of(run, number).regions[index], run.cached(SourceFiles)
    instructions = {unit.name: unit.instruction for unit in region.units if unit.instruction}
    places = {
        name: files.places_of(files.locations.frames_of(instruction.recorded.text))
        for name, instruction in instructions.items()
    }
    deepest = max(region.units[:-1], key=lambda unit: unit.depth).name
    near = next((name for name, item in instructions.items() if item.key == key), deepest)
    graph = with_source_names(dependence_graph(run, number, index))
    return picture(graph, "instructions", near, place_of=lambda node: places.get(node.name, ()))


def _wanted_region(run: RecordedRun, number: int, region: int | None, key: int) -> int:
    """The index of the region that is chosen, or has a key, or has the longest critical path."""
    regions = schedule_of(run, number).regions
    if region is None:
        for index, candidate in enumerate(regions):
            if key in _keys_of(candidate):
                return index
        for candidate in regions:
            if key == candidate.block_key:
                return region_index(run, number, candidate.block)
        return max(range(len(regions)), key=lambda index: regions[index].cycles)
    return region_index(run, number, region)


def shown_schedule(
    run: RecordedRun, step: int | None, function: str, region: int | None, key: int, as_list: bool
) -> Schedule | None:
    """A region of a step, if that is a scheduler's, and otherwise of the function's first one.

    `key` is that of the selected instruction or block, or 0. Returns None if no scheduler ran on
    the function.
    """
    numbers = scheduler_steps(run, function)
    if not numbers:
        return None
    number = step if step is not None and step in numbers else numbers[0]
    regions = schedule_of(run, number).regions
    shown: Schedule = {
        "step": number,
        "name": run.data.step(number).name,
        "regions": [_choice_for(index, candidate) for index, candidate in enumerate(regions)],
        "region": 0,
        "picture": None,
        "lines": [],
        "summary": why_no_regions(run, number),
    }
    if not regions:
        return shown
    index = shown["region"] = _wanted_region(run, number, region, key)
    cycles, moved = regions[index].cycles, regions[index].moved
    order = f"{counted(moved, 'instruction')} changed place" if moved else "the order is unchanged"
    shown["summary"] = f"The critical path is {counted(cycles, 'cycle')}, and {order}."
    if as_list:
        shown["lines"] = _lines_of(run, regions[index])
    else:
        shown["picture"] = _picture_of(run, number, index, key)
    return shown
