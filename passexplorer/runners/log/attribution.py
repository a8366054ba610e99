"""Corrects which step each change is credited to, once a log's end shows what kind of log it is.

A "stretch" is a step that stands for all the passes between two dumps. A "quiet" log, as from
-print-changed=quiet, does not mention passes that changed nothing.
"""

from passexplorer.ir.dumps import DumpContents
from passexplorer.ir.loop_count import loop_count
from passexplorer.runners.log.hidden_passes import HiddenPasses, as_stretch
from passexplorer.runners.log.notes import Gaps
from passexplorer.runners.log.tables import LoggedStep, LogTables

# With this many dumps that differ from the last, and none that does not, a log is a quiet one.
_CHANGES_IN_QUIET_LOG = 6


class Attribution:
    """Collects doubts about which step made a change, and corrects the steps in `settle`.

    The reader fills in the attributes as it goes.
    """

    def __init__(self, tables: LogTables, steps: list[LoggedStep], gaps: Gaps) -> None:
        self._tables, self._steps, self._gaps = tables, steps, gaps
        self.hidden = HiddenPasses()
        # The numbers of the steps whose dump is the first to show a function.
        self.first_seen_steps: set[int] = set()
        # Each change that a module pass seems to make to a function on which no function pass has
        # been seen: the function's name, by the delta's slot and entity.
        self.changes_to_others: dict[tuple[int, int], str] = {}
        # The numbers of the steps that leave a function with fewer loops than it last had.
        self._steps_that_lose_loops: set[int] = set()
        self._loop_counts: dict[str, int] = {}

    def note_loop_passes_work(
        self, contents: DumpContents, partly_shown: set[str], is_result_of_step: bool
    ) -> None:
        """Mark the current step if its dump may also hold the work of earlier loop passes.

        That is so if it shows a function in `partly_shown`, of which only loops were dumped lately,
        or if a quiet log shows that a function has lost a loop. The dump's functions are then
        removed from `partly_shown`.
        """
        number = len(self._steps)
        if is_result_of_step and not partly_shown.isdisjoint(contents.functions):
            self.hidden.known_stretches.add(number)
        partly_shown.difference_update(contents.functions)
        if self._gaps.has_idle_steps or contents.is_machine_code:
            return
        # A quiet log has not even a banner for a pass that deletes or fully unrolls a loop.
        for name, text in contents.functions.items():
            count = loop_count(text)
            if is_result_of_step and count < self._loop_counts.get(name, 0):
                self._steps_that_lose_loops.add(number)
            self._loop_counts[name] = count

    def settle(self, headers: list[str], *, every_pass: bool | None) -> None:
        """Rename the steps that stand for several passes, and move changes that are not theirs.

        `headers` are the functions' first lines, and `every_pass` is as for `read_log`.
        """
        gaps, hidden, steps = self._gaps, self.hidden, self._steps
        is_quiet = not gaps.has_idle_steps
        if every_pass is None:
            gaps.is_of_chosen_passes = hidden.shows_chosen_passes(steps, headers, is_quiet=is_quiet)
        if gaps.is_of_chosen_passes or every_pass is False:
            self._name_stretches(set(range(len(steps))))
            return
        changes = sum(slot & 1 for slot in self._tables.slots if slot > 0)
        if is_quiet and every_pass is None:
            hidden.known_stretches |= self._steps_that_lose_loops
        if is_quiet and changes >= _CHANGES_IN_QUIET_LOG:
            for number in self.first_seen_steps:
                if number < len(steps):
                    steps[number] = steps[number]._replace(is_known_to_change=True)
        elif every_pass is None and changes and not hidden.is_certainly_whole(steps):
            gaps.may_hide_passes = any(as_stretch(step) != step for step in steps)
        self._take_out_filtered_functions()
        self._name_stretches(hidden.known_stretches)

    def _take_out_filtered_functions(self) -> None:
        """Move changes to filtered-out functions out of the module passes that seem to make them.

        A filter hides the passes on other functions, whose work shows in a dump of the module. A
        quiet log may also lack a function's early passes, but some pass changes it in the end.
        """
        if not self.changes_to_others:
            return
        with_steps = {function for step in self._steps for function in step.unit.functions}
        if self._gaps.is_filtered or not with_steps.issuperset(self.changes_to_others.values()):
            self._gaps.is_filtered = True
            self._tables.move_before_steps(self.changes_to_others)

    def _name_stretches(self, numbers: set[int]) -> None:
        """Rename the steps with these numbers, whose changes are those of several passes."""
        steps = self._steps
        for number in numbers - self.first_seen_steps:
            if number < len(steps) and as_stretch(steps[number]) != steps[number]:
                steps[number] = as_stretch(steps[number])
                self._gaps.has_stretches = True
