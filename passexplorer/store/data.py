"""A trace as plain data, whoever recorded it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from passexplorer.errors import InputError
from passexplorer.store.imports import Import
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
# A step's `nanoseconds` if its time is not known, as in a log file or inside another step.
UNKNOWN_TIME = 2**64 - 1


def seconds_of(nanoseconds: Any) -> Any:
    """Convert one time, or an array of them, to seconds. An unknown time gives NaN.

    A time that is not 0 becomes at least a microsecond. With one number under that, pandas would
    write a whole column as 7.764600e-05.
    """
    nanoseconds = np.asarray(nanoseconds, np.uint64)
    seconds = np.where(nanoseconds > 0, np.maximum(nanoseconds, 1000) / 1e9, 0)
    return np.where(nanoseconds == UNKNOWN_TIME, np.nan, seconds)


def with_unknown_times(steps: Rows) -> Rows:
    """Return a copy of some steps' rows in which no step has a time."""
    steps = steps.copy()
    steps["nanoseconds"] = UNKNOWN_TIME
    return steps


class StepData(NamedTuple):
    """A row of `TraceData.steps`, with text in the place of the numbers of strings."""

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
        """What the pass ran on, as in "loop for.body in f"."""
        if self.scope == "loop":
            return f"loop {self.unit} in {self.functions[0]}"
        return self.unit if self.functions else f"the {WHOLE_MODULE}"

    @property
    def effect(self) -> str:
        """What the step did: "skipped", "changed" or "no change"."""
        if self.skipped:
            return "skipped"
        return "changed" if self.changed else "no change"


@dataclass(frozen=True, kw_only=True, eq=False)
class TraceData:
    """All that a run recorded, as text, numbers and arrays of the schema's rows."""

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
    # The hints, scripts and remarks of a trace whose runner cannot work them out by a replay.
    notes: tuple[str, ...] = ()
    shell_script: str = ""
    python_script: str = ""
    remarks: tuple[Remark, ...] | None = None
    # Likewise, what its link imported.
    imports: tuple[Import, ...] | None = None
    # In a saved trace: the same run with full debug information, as a saved trace of its own.
    run_for_variables: bytes = b""
    # What happened.
    is_complete: bool
    failure: str = ""  # why it is not complete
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

    def _step_data(self, row: np.void, number: int) -> StepData:
        """Decode a row of the table of steps, looking up its strings and its functions."""
        fields: dict[str, Any] = dict(zip(STEP.names or (), row.item(), strict=True))
        strings = self.strings
        functions = [fields["function"]] if fields["function"] else []
        if fields["unit"] and not functions:
            is_member = self.members["ordinal"] == fields["ordinal"]
            functions = self.members["function"][is_member].tolist()
        return StepData(
            number=number,
            ordinal=fields["ordinal"],
            name=strings[fields["name"]],
            class_name=strings[fields["class_name"]],
            scope=SCOPES[fields["scope"]],
            functions=[strings[function] for function in functions],
            unit=strings[fields["unit"]] or WHOLE_MODULE,
            changed=fields["changed"],
            skipped=fields["skipped"],
            optional=fields["optional"],
            seconds=float(seconds_of(fields["nanoseconds"])),
            before=fields["version_before"],
            after=fields["version_after"],
        )

    def step(self, number: int) -> StepData:
        """Return the finished step with this number."""
        return self._step_data(self.steps[number], number)

    @property
    def failing_step(self) -> StepData | None:
        """The step that was running when the run failed, or None if there was none."""
        if not len(self.unfinished):
            return None
        return self._step_data(self.unfinished[0], len(self.steps))

    @property
    def known_seconds(self) -> float:
        """The sum of the steps' times, without those that are not known."""
        return float(np.nansum(seconds_of(self.steps["nanoseconds"])))

    def step_that_made(self, version: int) -> int | None:
        """The first step at whose end the module had come to a version; None for the input."""
        number = int(self.steps["version_after"].searchsorted(version))
        return None if version == 1 else min(number, len(self.steps) - 1)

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
        """The version before any code generation of a run that finished, or else the last."""
        if self.is_complete and self.optimised_version:
            return self.optimised_version
        if self.is_complete and self.generates_code:
            # A log may have no text of that module. Its DumpCoverage is filed at that version.
            versions = self.documents["version"][self.documents["kind"] == Document.ANSWER]
            if len(versions) and 1 <= versions[0] <= self.last_version:
                return int(versions[0])
        return self.last_version

    def texts(self, kind: Document, step: int | None = None) -> list[str]:
        """Return the text of the documents of a kind: all of them, or those that a step wrote."""
        chosen = self.documents["kind"] == kind
        if step is not None:
            chosen &= self.documents["step"] == step
        ends = [0, *self.documents["end"].tolist()] if chosen.any() else []
        parts = (
            self.document_bytes[ends[index] : ends[index + 1]] for index in chosen.nonzero()[0]
        )
        return [str(part.data, "utf-8", "backslashreplace") for part in parts]

    @property
    def steps_with_files(self) -> list[int]:
        """The finished steps that wrote a file."""
        numbers = self.documents["step"][self.documents["kind"] == Document.FILE].tolist()
        return [number for number in dict.fromkeys(numbers) if number < len(self.steps)]

    def printed_before(self, step: int) -> int:
        """Return how many bytes the run had printed when a step began."""
        return int(self.steps["printed"][step - 1]) if step else 0

    def printed_by(self, step: int) -> bytes:
        """Return what a finished step printed."""
        return self.output[self.printed_before(step) : self.printed_before(step + 1)]
