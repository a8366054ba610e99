"""The single rewrites of one step, as a run of their own."""

from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.runners.runner import Need, Runner
from passexplorer.store.data import TraceData


class InstructionEdit(NamedTuple):
    """A row of `Step.edits`."""

    event: str
    text: str
    by: str
    stack: tuple[str, ...]
    function: str
    replacement: str
    # The instruction's identity, or 0 if no version of the module has it.
    key: int


class RewriteTrace(NamedTuple):
    """What watching a step gave."""

    # A run whose steps are the watched step's rewrites.
    data: TraceData
    edits_by_rewrite: list[list[InstructionEdit]]
    # All the edits, with the identities that the watched step's own trace has.
    edits: list[InstructionEdit]


@dataclass(frozen=True)
class RewriteRunner(Runner):
    """The runner of the inside of a step. It knows each rewrite's edits, and can run nothing."""

    outer_runner: str
    edits_by_rewrite: list[list[InstructionEdit]]

    @property
    def name(self) -> str:
        """The name of the runner that ran the whole step."""
        return self.outer_runner

    def why_not(self, need: Need) -> str:
        """LLVM cannot stop between two rewrites."""
        del need
        return (
            "This needs LLVM to run the pipeline again, and it cannot stop inside a step. Ask "
            "about the whole step, before or after it. Here there are each function's text, diffs "
            "and graphs."
        )
