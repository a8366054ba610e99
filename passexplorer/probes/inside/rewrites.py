"""The single rewrites of one step, as a run of their own that holds each rewrite's edits."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from passexplorer.errors import InputError
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.runners.runner import Need, Runner
from passexplorer.store.data import StepData, TraceData
from passexplorer.store.recording import Recording
from passexplorer.store.rows import dtype_of
from passexplorer.store.saved_inputs import SavedInputs
from passexplorer.store.schema import Document, DocumentRow

_START_OF_TITLE = "the inside of step "
CANNOT_STOP_INSIDE = (
    "This needs LLVM to run the pipeline again, and it cannot stop inside a step. Ask about the "
    "whole step, before or after it. Here there are each function's text, diffs, graphs and facts."
)

# What a run has, and the inside of one of its steps has not.
NOT_INSIDE: dict[str, Any] = {
    "command": "",
    "shell_script": "",
    "python_script": "",
    "failure": "",
    "output": b"",
    "generates_code": False,
    "prints_at_every_step": False,
    "switched_off": (),
    "remarks": (),
}


class InstructionEdit(NamedTuple):
    """One thing that a pass did to one instruction, which is a row of `Step.edits`."""

    event: str
    text: str
    by: str
    stack: tuple[str, ...]
    function: str
    replacement: str
    # The instruction's identity, or 0 if no version of the module has it.
    key: int


def title_of_inside(step: StepData) -> str:
    """What stands for the pipeline in the trace of a step's rewrites."""
    return f"{_START_OF_TITLE}{step.number}, {step.name},"


def is_inside_of_step(data: TraceData) -> bool:
    """Whether a trace's steps are the rewrites of another trace's step. It may have been saved."""
    return data.pipeline.startswith(_START_OF_TITLE)


def with_edits_stored(data: TraceData, edits_by_rewrite: list[list[InstructionEdit]]) -> TraceData:
    """The data of the rewrites, with their edits as a JSON document, so that saving keeps those."""
    stacks: dict[tuple[str, ...], int] = {}
    rewrites = [
        [(*edit[:3], stacks.setdefault(edit.stack, len(stacks)), *edit[4:]) for edit in edits]
        for edits in edits_by_rewrite
    ]
    document = json.dumps({"stacks": list(stacks), "rewrites": rewrites}).encode()
    row = (Document.ANSWER, 0, 1, len(document))
    return dataclasses.replace(
        data,
        documents=np.array([row], dtype_of(DocumentRow)),
        document_bytes=np.frombuffer(document, np.uint8),
    )


def has_stored_edits(data: TraceData) -> bool:
    """Whether the trace of a step's rewrites holds their edits. Those of older files do not."""
    return bool((data.documents["kind"] == Document.ANSWER).any())


def stored_edits(run: Recording) -> list[list[InstructionEdit]]:
    """The edits of each rewrite, as `with_edits_stored` put them in the data."""
    try:
        document = json.loads(run.data.texts(Document.ANSWER)[0])
        stacks = [tuple(map(str, stack)) for stack in document["stacks"]]
        return [
            [
                InstructionEdit(
                    str(event),
                    str(text),
                    str(by),
                    stacks[stack],
                    str(name),
                    str(replacement),
                    int(key),
                )
                for event, text, by, stack, name, replacement, key in document["rewrites"][number]
            ]
            for number in range(len(run.data.steps))
        ]
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise InputError("This trace is damaged: its list of edits cannot be read.") from None


@dataclass(frozen=True)
class RewriteRunner(Runner):
    """The runner of the inside of a step. Its IR can be analysed, but no pass can be run again."""

    outer_runner: str
    # The outer run's flags and alias analyses, with no passes.
    analysis_settings: Settings

    @property
    def name(self) -> str:
        """The name of the runner that ran the whole step."""
        return self.outer_runner

    def why_not(self, need: Need) -> str:
        """Why a need cannot be met: LLVM cannot stop between two rewrites. "" for `Need.IR`."""
        return "" if need is Need.IR else CANNOT_STOP_INSIDE

    def built_in_plan(self) -> Plan:
        """The outer run's flags and alias analyses, under which to analyse the rewrites' IR."""
        return Plan(self.analysis_settings)

    def inputs_to_save(self) -> SavedInputs:
        """No module, and only the settings under which to analyse the rewrites' IR."""
        return SavedInputs(module=b"", settings=self.analysis_settings.to_plain(), compiler="")
