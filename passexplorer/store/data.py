"""A trace as plain data, whoever recorded it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from passexplorer.errors import InputError
from passexplorer.store.received import Received
from passexplorer.store.remarks import Remark
from passexplorer.store.rows import Rows
from passexplorer.store.schema import FORMAT_VERSION, Document, Scope

WHOLE_MODULE = "module"
SCOPES = tuple(scope.name.lower() for scope in Scope)
# The fields of `TraceData.steps`. See the schema's rows, from BeginRow to OutputRow.
STEP = np.dtype(
    [
        *((name, "u4") for name in ("ordinal", "name", "class_name", "function", "unit")),
        *((f"{what}_before", "u4") for what in ("version", "instructions", "blocks")),
        *((f"{what}_after", "u4") for what in ("version", "instructions", "blocks")),
        *((name, "?") for name in ("changed", "skipped", "optional")),
        *(("scope", "u1"), ("signature", "u4"), ("nanoseconds", "u8"), ("printed", "u8")),
    ]
)


def seconds_of(nanoseconds: Any) -> Any:
    """One time or an array of them. A time that is not 0 is at least a microsecond.

    With one number under that, pandas writes a whole column as 7.764600e-05.
    """
    return np.maximum(nanoseconds, 1000) * (nanoseconds > 0) / 1e9


class StepData(NamedTuple):
    """A row of `TraceData.steps`, spelled out."""

    number: int
    ordinal: int  # how many steps began before it
    name: str
    class_name: str
    scope: str
    functions: list[str]  # none for a module
    unit: str
    changed: bool
    skipped: bool
    optional: bool
    seconds: float
    before: int  # versions of the module
    after: int

    @property
    def where(self) -> str:
        """What it ran on, in words."""
        if self.scope == "loop":
            return f"loop {self.unit} in {self.functions[0]}"
        return self.unit if self.functions else f"the {WHOLE_MODULE}"

    @property
    def effect(self) -> str:
        """What it did, in a word or two."""
        return "skipped" if self.skipped else "changed" if self.changed else "no change"


@dataclass(frozen=True, kw_only=True, eq=False)
class TraceData:
    """Text, numbers and arrays of them, and nothing else. Arrays hold the schema's rows."""

    format_version: int = FORMAT_VERSION
    # What was run, on what.
    program: str  # what to call it
    path: str  # of its file, or ""
    library_folders: tuple[str, ...] = ()  # where the compiler was told that system headers are
    language: str
    source: str
    pipeline: str
    command: str
    switched_off: tuple[int, ...]  # the steps that the user asked to skip
    # The symbols that `functions=` named; empty if the trace follows every function.
    followed_functions: tuple[str, ...] = ()
    generates_code: bool
    starts_from_mir: bool
    prints_at_every_step: bool
    has_target: bool
    # Where it came from, which is not saved: the paths of any other files that it was made from;
    # the real path and the bytes of each that the compiler read; the mark of a saved trace or log.
    made_from: tuple[str, ...] = ()
    compiled_files: tuple[tuple[str, bytes], ...] = ()
    received: Received | None = None
    # What a replayer would give, for a trace that has none: hints, scripts, remarks.
    notes: tuple[str, ...] = ()
    shell_script: str = ""
    python_script: str = ""
    remarks: tuple[Remark, ...] | None = None
    # What happened.
    is_complete: bool
    failure: str = ""  # why it is not complete
    has_times: bool = True
    strings: list[str]
    steps: Rows  # those that finished
    unfinished: Rows  # the innermost that was running when the run failed, if one was
    members: Rows
    analyses: Rows
    output: bytes
    documents: Rows
    document_bytes: Rows
    # The module's versions. See history.py.
    deltas: Rows
    nodes: Rows
    numbers: Rows
    node_bytes: Rows
    placements: Rows
    replacements: Rows

    def __post_init__(self) -> None:
        if self.format_version != FORMAT_VERSION:
            raise InputError(
                f"This trace's data is in format {self.format_version}, and this release of "
                f"passexplorer reads format {FORMAT_VERSION}."
            )

    def _spelled(self, row: np.void, number: int) -> StepData:
        own: dict[str, Any] = dict(zip(STEP.names or (), row.item(), strict=True))
        text = self.strings
        functions = [own["function"]] if own["function"] else []
        if own["unit"] and not functions:
            functions = self.members["function"][self.members["ordinal"] == own["ordinal"]].tolist()
        return StepData(
            number=number,
            ordinal=own["ordinal"],
            name=text[own["name"]],
            class_name=text[own["class_name"]],
            scope=SCOPES[own["scope"]],
            functions=[text[each] for each in functions],
            unit=text[own["unit"]] or WHOLE_MODULE,
            changed=own["changed"],
            skipped=own["skipped"],
            optional=own["optional"],
            seconds=float(seconds_of(own["nanoseconds"])) if self.has_times else math.nan,
            before=own["version_before"],
            after=own["version_after"],
        )

    def step(self, number: int) -> StepData:
        """A finished step."""
        return self._spelled(self.steps[number], number)

    @property
    def failing_step(self) -> StepData | None:
        """The step that was running when the run failed."""
        return self._spelled(self.unfinished[0], len(self.steps)) if len(self.unfinished) else None

    def step_that_made(self, version: int) -> int | None:
        """The first step at whose end the module had come to a version; None for the input."""
        found = int(self.steps["version_after"].searchsorted(version))
        return None if version == 1 else min(found, len(self.steps) - 1)

    @property
    def last_version(self) -> int:
        """The version with which the run ended, or that the failing step was given."""
        if self.is_complete:
            return int(self.deltas["version"][-1])
        if failing := self.failing_step:
            return failing.before
        return int(self.steps["version_after"][-1]) if len(self.steps) else 1

    @property
    def optimised_version(self) -> int | None:
        """The version that the pipeline came to, before any code generation, if it finished."""
        versions = self.documents["version"][self.documents["kind"] == Document.MODULE]
        return int(versions[0]) if len(versions) else None

    @property
    def final_version(self) -> int:
        """The optimised version of a run that finished, or else the last."""
        return (self.is_complete and self.optimised_version) or self.last_version

    def texts(self, kind: Document, step: int | None = None) -> list[str]:
        """The documents of a kind: all of them, or those that a step wrote."""
        chosen = self.documents["kind"] == kind
        if step is not None:
            chosen &= self.documents["step"] == step
        ends = [0, *self.documents["end"].tolist()] if chosen.any() else []
        parts = (self.document_bytes[ends[n] : ends[n + 1]] for n in chosen.nonzero()[0])
        return [str(part.data, "utf-8", "backslashreplace") for part in parts]

    @property
    def steps_with_files(self) -> list[int]:
        """The finished steps that wrote a file."""
        numbers = self.documents["step"][self.documents["kind"] == Document.FILE].tolist()
        return [number for number in dict.fromkeys(numbers) if number < len(self.steps)]

    def printed_before(self, step: int) -> int:
        """Where a step's share of the output starts."""
        return int(self.steps["printed"][step - 1]) if step else 0

    def printed_by(self, step: int) -> bytes:
        """A finished step's share of the output."""
        return self.output[self.printed_before(step) : self.printed_before(step + 1)]
