"""The text that the Ask panel looks for, and the steps at which it comes and goes."""

import enum
import itertools
import re
from typing import NamedTuple

from passexplorer.analysis import assembly
from passexplorer.analysis.search import Appearance
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.schema import Document, Scope
from passexplorer.viewer import events
from passexplorer.viewer.functions import Functions
from passexplorer.widgets.optimiser_steps import count_optimiser_steps

# The inliner names the block after a call for the callee, and that name outlasts the call.
_BLOCK_AFTER_CALL = re.compile(r"[-\w.$]+\.exit\d*")
_BLANKS = re.compile(r"[ \t]+")


class CodeForm(enum.Enum):
    """The forms that a program's code takes, in order. Each value is the form's name in words."""

    IR = "IR"
    BACK_END_IR = "back end's IR"
    MACHINE_CODE = "machine code"
    ASSEMBLY = "assembly"


class PresenceChange(NamedTuple):
    """A step after which the text is in the IR and was not before, or the other way round."""

    is_present: bool
    # One of the lines that came or went. Its step is None for the input.
    line: Appearance


def presence_changes(lines: list[Appearance]) -> list[PresenceChange]:
    """The steps at which the first of these lines comes or the last goes, in order."""
    changes = []
    count = 0
    for _, group in itertools.groupby(lines, lambda line: line.step):
        lines_of_step = list(group)
        was_present = count > 0
        count += sum(1 if line.event == "appeared" else -1 for line in lines_of_step)
        is_present = count > 0
        if is_present != was_present:
            changes.append(PresenceChange(is_present, lines_of_step[-1]))
    return changes


def _is_at_machine_step(run: RecordedRun, line: Appearance) -> bool:
    """Whether a line came or went in a pass on machine code, or is in an input that is that."""
    if line.step is None:
        return run.data.starts_from_mir
    return bool(run.data.steps["scope"][line.step] == Scope.MACHINE)


class SoughtText(NamedTuple):
    """Some text that the code should have, or lack: in one function, or anywhere."""

    text: str
    # True for "has", and False for "lacks".
    wants_present: bool
    function: str | None
    # Where to look for it. None stands for the first form of the code that ever has it.
    form: CodeForm | None = None

    def __str__(self) -> str:
        in_function = f" in {in_words(self.function)}" if self.function else ""
        return f"“{self.text}”{in_function}"

    def lines_in(self, run: RecordedRun) -> list[Appearance]:
        """Each line that gains or loses the text. Raises `InputError` if the text is blank."""
        if not self.text.strip():
            raise InputError("Type some text to look for.")
        return events.lines_with(run, self.text, self.function)

    def lines_of_form(self, form: CodeForm, run: RecordedRun) -> list[Appearance]:
        """Each line of one form of the code that gains or loses the text.

        No step makes a line of assembly, so each of those appears with no step.
        """
        if form is CodeForm.ASSEMBLY:
            return self._assembly_lines(run)
        lines = self.lines_in(run)
        if form is CodeForm.IR:
            end = count_optimiser_steps(run.data)
            return [line for line in lines if line.step is None or line.step < end]
        if form is CodeForm.BACK_END_IR:
            return [line for line in lines if not _is_at_machine_step(run, line)]
        machine_lines = []
        functions_with_text = set()
        for line in lines:
            if not _is_at_machine_step(run, line):
                continue
            if line.event == "appeared":
                functions_with_text.add(line.function)
            # What goes before any has come is the IR that instruction selection replaces.
            if line.function in functions_with_text:
                machine_lines.append(line)
        return machine_lines

    def _assembly_lines(self, run: RecordedRun) -> list[Appearance]:
        """The lines of the assembly that have the text. A tab and a space count as the same."""
        if not self.text.strip():
            raise InputError("Type some text to look for.")
        if not run.data.texts(Document.ASSEMBLY):
            return []
        spellings = run.cached(Functions).spellings(_BLANKS.sub(" ", self.text))
        lines = []
        for row in run.cached(assembly.rows_of):
            text = _BLANKS.sub(" ", row.text)
            is_in_scope = self.function in (None, row.function)
            if is_in_scope and any(spelling in text for spelling in spellings):
                lines.append(Appearance(None, "assembly", row.function, "appeared", text.strip()))
        return lines

    def form_in(self, run: RecordedRun) -> CodeForm | None:
        """The form of the code that counts: the chosen one, or the first with the text, if any."""
        if self.form is not None:
            return self.form
        return next((form for form in CodeForm if self.lines_of_form(form, run)), None)

    def absence_from(self, run: RecordedRun) -> str:
        """Sentences that say where the text has been looked for in vain, and where it has not."""
        has_assembly = bool(run.data.texts(Document.ASSEMBLY))
        has_machine_code = bool((run.data.steps["scope"] == Scope.MACHINE).any())
        turn_on = "Switch code generation on in Back end to look"
        if self.form is CodeForm.ASSEMBLY and not has_assembly:
            return f"This run has no assembly. {turn_on} for {self} there."
        if self.form is CodeForm.MACHINE_CODE and not has_machine_code:
            return f"This run has no machine code. {turn_on} for {self} there."
        if self.form is not None:
            sentence = f"The {self.form.value} never has {self}."
            other_form = self._replace(form=None).form_in(run)
            return f"{sentence} The {other_form.value} does." if other_form else sentence
        if has_assembly:
            return f"Neither the IR, the machine code nor the assembly ever has {self}."
        if has_machine_code:
            return f"Neither the IR nor the machine code ever has {self}. This run has no assembly."
        sentence = f"The IR never has {self}. This run has no machine code or assembly."
        return f"{sentence} {turn_on} there too." if run.runner.can(Need.NEW_RUN) else sentence

    def uses_among(self, lines: list[Appearance]) -> list[Appearance]:
        """The lines that use the text in a function's body.

        A callee's declaration or definition outlasts the last call, so it says nothing about which
        pass removed that.
        """
        return [line for line in lines if self._is_use(line)]

    def _is_use(self, line: Appearance) -> bool:
        """Whether a line is in a body, and has the text other than in an inliner's block name."""
        if line.function is None or line.text.startswith("define "):
            return False
        may_be_in_block_name = self.text in line.text and ".exit" not in self.text
        return not may_be_in_block_name or self.text in _BLOCK_AFTER_CALL.sub("", line.text)
