"""What the watcher logged of a repeat of a step, and the edits that a user is shown from that."""

import json
from typing import NamedTuple

from passexplorer.engine import pass_frames
from passexplorer.engine.log import Log
from passexplorer.engine.stack import StackFrame
from passexplorer.ir.listing import visible_text
from passexplorer.ir.syntax import without_module
from passexplorer.probes.inside.outer_names import OuterNames
from passexplorer.probes.inside.rewrites import InstructionEdit
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document

# After these, an instruction is gone or about to be, so it reads as it did before.
_LAST_EVENTS = ("replaced", "deleted")
# LLVM's functions that put a callee's body in the place of a call, for every inliner.
_INLINING_FUNCTIONS = ("InlineFunction", "InlineFunctionImpl")


class LoggedEdit(NamedTuple):
    """An edit as native/inside/EditWatcher.cpp logs it, with the repeat's identities and names."""

    event: str
    function_entity: int
    # The instruction's identity, or 0 if no version has it. It is then given by `text`.
    key: int
    # The version that the edit led to.
    version: int
    # The position of its call stack among those that were logged.
    stack: int
    text: str
    replacement: str


class WatchedStep:
    """A repeat of a step that has been found to make the recorded change."""

    def __init__(
        self, log: Log, repeat: Recording, names: OuterNames, omissions: tuple[str, ...]
    ) -> None:
        self.repeat = repeat
        self.names = names
        # What a log did not show of the IR on which the step was repeated.
        self.omissions = omissions
        answer = json.loads(log.texts(Document.ANSWER)[0])
        # An edit elsewhere that was taken back leaves no trace in the versions.
        edits = (LoggedEdit(*fields) for fields in answer["edits"])
        self.logged_edits = [edit for edit in edits if edit.function_entity in names.entities]
        # The label of the first checkpoint at which a Python pass came to each version.
        self.checkpoints: dict[int, str] = dict(reversed(answer["checkpoints"]))
        labels = pass_frames.labels_of(StackFrame(*frame) for frame in answer["frames"])
        # A frame of Python is given by its name, and one of C++ by its number.
        self._authors_and_stacks = [
            pass_frames.find_pass_frame([at if isinstance(at, str) else labels[at] for at in stack])
            for stack in answer["stacks"]
        ]
        self._lives = {entity: repeat.history.life(entity) for entity in names.entities}

    def _text_of(self, edit: LoggedEdit) -> str:
        """An edit's instruction as the edit left it or, if it is gone, as it last was."""
        if not edit.key:
            return without_module(self.names.translate(edit.text, edit.function_entity))
        versions = [edit.version]
        if edit.event in _LAST_EVENTS:
            versions.insert(0, edit.version - 1)
        # The instruction may have been moved to another function.
        for entity in (edit.function_entity, *self._lives):
            _, nodes = self._lives[entity]
            for version in versions:
                form = nodes.form(edit.key, version)
                if form is not None:
                    return self.names.translate(nodes.texts([form])[0], entity)
        return ""

    def _row(self, edit: LoggedEdit, text: str, key: int) -> InstructionEdit:
        """An edit as a user is shown it, given its instruction's text and identity."""
        author, stack = self._authors_and_stacks[edit.stack]
        states, _ = self._lives[edit.function_entity]
        function = self.names.name_of_global(states[-1].name)
        replacement = self.names.translate(edit.replacement, edit.function_entity)
        return InstructionEdit(
            edit.event, visible_text(text), author, stack, function, replacement, key
        )

    def edits(self) -> list[InstructionEdit]:
        """The edits in order, with the identities and the lines that the step's own trace has."""
        rows = []
        for edit in self.logged_edits:
            # Another LLVM may spell an instruction otherwise than ours does.
            text = self.names.text_of(edit.key, before_step=edit.event in _LAST_EVENTS)
            rows.append(self._row(edit, text or self._text_of(edit), self.names.key_of(edit.key)))
        return rows

    def _callee_inlined_by(self, edit: LoggedEdit) -> str | None:
        """The function whose call an edit deleted on inlining it; None for any other edit.

        Calls that came with the callee's body may be deleted too, but no version has those.
        """
        author, _ = self._authors_and_stacks[edit.stack]
        if edit.event != "deleted" or author not in _INLINING_FUNCTIONS:
            return None
        history, version = self.repeat.history, edit.version - 1
        caller = history.state(edit.function_entity, version)
        callee_entity = history.calls(caller).get(edit.key) if caller else None
        callee = history.state(callee_entity, version) if callee_entity else None
        return self.names.name_of_global(callee.name) if callee else None

    def inlined_callees(self) -> dict[int, list[str]]:
        """The functions that were inlined, in order, by the version that this led to."""
        callees: dict[int, list[str]] = {}
        for edit in self.logged_edits:
            if callee := self._callee_inlined_by(edit):
                callees.setdefault(edit.version, []).append(callee)
        return callees

    def edits_by_rewrite(self) -> list[list[InstructionEdit]]:
        """The edits that led to each version after the first, with the repeat's identities."""
        rewrites: list[list[InstructionEdit]] = [
            [] for _ in range(1, self.repeat.data.last_version)
        ]
        if rewrites:
            for edit in self.logged_edits:
                row = self._row(edit, self._text_of(edit), edit.key)
                rewrites[max(edit.version - 2, 0)].append(row)
        return rewrites
