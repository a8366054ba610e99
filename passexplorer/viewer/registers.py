"""Answers the viewer's question about a machine function's registers."""

from typing import Any

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir import listing
from passexplorer.probes import registers
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.schema import Kind
from passexplorer.viewer import protocol
from passexplorer.viewer.facts import module_at
from passexplorer.viewer.lines import linked


def register_chart(run: RecordedRun, version: int, function: str) -> protocol.Registers:
    """A function's instructions, live intervals and spills. All are empty while it is still IR."""
    state, files = module_at(run, version).find(function), run.cached(SourceFiles)
    if state.kind != Kind.MACHINE:
        return {"instructions": [], "labels": [], "intervals": [], "spills": []}
    intervals: Any = registers.intervals(run, state).to_dict("records")
    spills: Any = registers.spills(run, state)[["kind", "position"]].to_dict("records")
    instructions: list[protocol.CodeLine] = []
    labels = []
    for block in run.history.listing(state).blocks:
        labels.append(
            (len(instructions), linked(files, listing.ListingLine(f"{block.name}:", block)))
        )
        lines = block.lines(metadata=False)
        instructions += (linked(files, line) for line in lines if line.instruction)
    return {
        "instructions": instructions,
        "labels": labels,
        "intervals": intervals,
        "spills": spills,
    }
