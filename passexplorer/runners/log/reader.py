"""Turns a log's dumps into steps, and decides which step made each change.

Changes are filed under slots, which tables.py explains: `slot & 1` says that a step made the
change, and `slot & ~1` is the slot just before that step.
"""

import bisect
import itertools
from collections.abc import Collection

from passexplorer.ir import dumps
from passexplorer.ir.dumps import DumpContents
from passexplorer.runners.log import crashes, pass_names
from passexplorer.runners.log.attribution import Attribution
from passexplorer.runners.log.banners import (
    UNNAMED_LOOP,
    Banner,
    BannerEvent,
    PassUnit,
    is_structure,
)
from passexplorer.runners.log.deletions import Deletions
from passexplorer.runners.log.dump_contents import parse_dump
from passexplorer.runners.log.hidden_passes import as_stretch
from passexplorer.runners.log.module import LoggedModule
from passexplorer.runners.log.notes import MOST_OTHER_TEXT, Gaps
from passexplorer.runners.log.pending_results import PendingResults
from passexplorer.runners.log.stream import Dump
from passexplorer.runners.log.tables import INPUT, LoggedStep, LogTables
from passexplorer.runners.log.tearing import Tearing
from passexplorer.runners.log.units import UnitFinder
from passexplorer.store.dump_coverage import DumpCoverage
from passexplorer.store.link_steps import LINK_STEP_CLASS, LINK_STEP_NAMES
from passexplorer.store.schema import Kind, Scope

# Each runs once, at the start of a named pipeline.
_OPENING_PASSES = ("Annotation2MetadataPass", "MemProfRemoveInfo", "BeforeOptimizationMarkerPass")
# Only -print-changed has these banners, and it has a banner for every pass.
_PRINT_CHANGED_EVENTS = (
    BannerEvent.START,
    BannerEvent.UNCHANGED,
    BannerEvent.FILTERED,
    BannerEvent.IGNORED,
)
_PASSES_THAT_RESHAPE_LOOPS = ("simple-loop-unswitch", "loop-deletion", "loop-unroll-full")
_NOTHING = DumpContents({})
_ENDS_IN_A_DUMP = "The log ends in the middle of a dump."


class LogReader:
    """Builds the steps and tables of a log. Call `read` with each dump, and then `finish`."""

    def __init__(self) -> None:
        self.tables, self.gaps = LogTables(), Gaps()
        self.steps: list[LoggedStep] = []
        self.unfinished: LoggedStep | None = None
        self.failure = ""
        self.output = bytearray()
        self.has_machine_code = False
        # The last slot before code generation, and the last whole module up to there.
        self.optimised, self.module_text = INPUT, ""
        self._module = LoggedModule(self.tables, first_seen=self.gaps.first_seen)
        self._units, self._deletions = UnitFinder(), Deletions()
        self._text, self._contents = "", _NOTHING
        # The steps that have begun and not ended, innermost last.
        self._begun: list[LoggedStep] = []
        self._has_dumps_after_passes = self._has_new_manager = self._is_in_back_end = False
        self._pending = PendingResults()
        # The kinds of global that may have been deleted since the last dump of the whole module.
        self._unseen: set[Kind] = set()
        self._filtered: set[str] = set()  # the functions that a banner says are filtered out
        self._seen_functions: set[str] = set()  # those that a function pass has been seen on
        self._first_step = 0  # this compilation's first step
        self._attribution = Attribution(self.tables, self.steps, self.gaps)
        self._hidden = self._attribution.hidden
        self._tearing = Tearing()
        self._has_module_scope = False
        self._is_after_lcssa = False
        self._last_number = 0
        self._slots_of_whole_modules: set[int] = set()

    def coverage(self) -> DumpCoverage:
        """Which versions a dump showed whole, and whether the log hides changes. Ask at the end."""
        gaps, slots = self.gaps, sorted(self.tables.slots)
        versions = {bisect.bisect_right(slots, slot) for slot in self._slots_of_whole_modules}
        hides_changes = gaps.is_filtered or gaps.has_stretches or len(gaps.compilations) > 1
        return DumpCoverage(tuple(sorted(versions)), hides_changes or gaps.damaged > 0)

    def _keep_text(self, text: str) -> None:
        """Keep text that is not part of a dump as the run's output, and look for a crash in it."""
        self.gaps.other_text += len(text)
        self._tearing.note_other_text(text)
        self.output += text.encode()[: max(MOST_OTHER_TEXT - len(self.output), 0)]
        if crash_report := crashes.crash_in(text):
            self.failure = self.failure or crash_report

    def read(self, dump: Dump) -> None:
        """Take in the log's next dump, adding any step and changes that it shows."""
        banner, text, is_last = dump
        if banner is None:
            self._keep_text(text[1:])
            return
        is_repeat = text == self._text and not is_last
        if is_repeat:
            contents = self._contents
        elif len(text) < 3:
            contents = _NOTHING
        else:
            contents = parse_dump(banner, dump, self._text, self.module_text)
        self._tearing.check(banner, contents)
        if contents.is_cut:
            self._read_damaged(banner, dump, contents)
            return
        if contents is not _NOTHING:
            self._text, self._contents = text, contents
        if self._starts_again(banner, contents):
            self._start_compilation()
            is_repeat = False
        if unvisited := self._deletions.follow(banner, contents, 2 * len(self.steps)):
            names, slot = unvisited
            self._module.delete(filter(names.__contains__, self._discardable()), slot)
        if unit := self._units.of(banner, contents, self._module):
            self._read_banner(banner, unit, contents, is_repeat=is_repeat, is_last=is_last)
        elif banner.event is BannerEvent.AFTER and self._begun:
            self._begun.pop()
        for other in self._module.other_text:
            self._keep_text(other)
        if contents.other_text:
            self._keep_text(contents.other_text)
        self._module.other_text.clear()
        should_have_dump = banner.event in (BannerEvent.BEFORE, BannerEvent.AFTER)
        if is_last and should_have_dump and contents is _NOTHING:
            self._read_damaged(banner, dump, contents)
        elif is_last and text.rpartition("\n")[2].startswith(("*", ";", "# *")):
            self.failure = self.failure or _ENDS_IN_A_DUMP

    def _discardable(self) -> list[str]:
        """The functions that the inliner may have deleted without any dump showing it."""
        return self._module.discardable(is_filtered=self.gaps.is_filtered)

    def _note_doubted_functions(self) -> None:
        """List in `gaps` the unused functions whose deletion the log would not have shown."""
        if self._deletions.is_in_doubt:
            self.gaps.maybe_deleted += self._module.unused(self._discardable())

    def _read_result(self, text: str) -> None:
        """Take in the compiler's output module. What no dump showed is credited to no step."""
        contents = dumps.contents_of_output(text)
        module = self._module
        slot = (self.optimised + 1) & ~1
        if contents.module_id is None or contents.is_cut or len(self.gaps.compilations) > 1:
            return
        gone = [
            name
            for name, state in module.globals.items()
            if state.kind == Kind.DEFINITION
            and state.slot <= slot
            and name not in contents.functions
        ]
        module.delete(gone, slot if self._deletions.slot is None else self._deletions.slot)
        self._deletions = Deletions()
        is_whole = module.has_been_whole and not self.gaps.is_filtered
        # A back end's deltas have been made from the module as it was.
        is_last = slot == 2 * len(self.steps) and not self.has_machine_code
        is_behind = bool(self._unseen) and is_whole and is_last
        if is_behind:
            module.read_module(contents, (), lambda _: slot, unseen=self._unseen)
            self._slots_of_whole_modules.add(slot)
        if gone or is_behind:
            self.optimised = slot

    def _new_step(
        self, banner: Banner, unit: PassUnit, *, is_known_to_change: bool = False
    ) -> LoggedStep:
        """Build the step that a banner announces."""
        name = pass_names.name_of(banner.class_name, banner.argument, is_legacy=banner.is_legacy)
        is_before = banner.event is BannerEvent.BEFORE
        return LoggedStep(
            name,
            LINK_STEP_CLASS if name in LINK_STEP_NAMES else banner.class_name,
            unit,
            len(self.output),
            is_known_to_change,
            has_dump_before=is_before,
            has_dump_after=not is_before,
        )

    def _read_damaged(self, banner: Banner, dump: Dump, contents: DumpContents) -> None:
        """Handle a dump that is cut short, by a crash, by damage or by the end of the log."""
        crash_report = crashes.crash_in(dump.text)
        self.failure = self.failure or crash_report or (_ENDS_IN_A_DUMP if dump.is_last else "")
        if not dump.is_last:
            self.gaps.damaged += 1
            if (
                self._begun
                and not self._has_dumps_after_passes
                and banner.event is BannerEvent.BEFORE
            ):
                self._hidden.known_stretches.add(len(self.steps))
                self._end_running_step()
            if banner.event is BannerEvent.AFTER:
                self._hidden.hide(banner.unit.functions if banner.unit else ())
            self._begun.clear()
        elif banner.event is not BannerEvent.START and not is_structure(banner.class_name):
            shown = contents if contents.loop or not banner.unit else _NOTHING
            unit = self._units.of(banner, shown, self._module)
            if banner.event is BannerEvent.BEFORE:
                self._end_running_step()
            if unit and (unit.functions or unit.scope == Scope.MODULE):
                self._begun.append(self._new_step(banner, unit))

    def _starts_again(self, banner: Banner, contents: DumpContents) -> bool:
        """Whether a dump is the first of another compilation."""
        names, is_under_way = self.gaps.compilations, len(self.steps) > self._first_step
        if contents.module_id is not None and names[-1] not in ("", contents.module_id):
            return True
        if banner.event is BannerEvent.START:
            return is_under_way
        if not is_under_way or banner.is_legacy or contents.is_machine_code:
            return False
        first = self.steps[self._first_step].class_name
        is_opener = banner.class_name == first and first in _OPENING_PASSES and not self._begun
        # A link's pipeline may open with the same pass as its compile's.
        is_opener = is_opener and all(step.class_name != LINK_STEP_CLASS for step in self.steps)
        return is_opener or (self._is_in_back_end and bool(contents.functions))

    def _start_compilation(self) -> None:
        """Close the current compilation, and reset all that is known about its module."""
        self._end_running_step()
        self.gaps.compilations.append("")
        self._count_unseen_results()
        self._note_doubted_functions()
        self._first_step = len(self.steps)
        self._units = UnitFinder()
        self._deletions = Deletions()
        self._module = self._module.following(2 * self._first_step)
        self._begun = []
        self._unseen, self._filtered, self._seen_functions = set(), set(), set()
        self._is_in_back_end = self._has_module_scope = False

    def _end_running_step(self) -> None:
        """End the running step, in a log whose only sign of that is the next step beginning."""
        if self._begun and not self._has_dumps_after_passes:
            step = self._begun.pop()
            self._pending.add(len(self.steps), step.unit.functions)
            self.steps.append(step)

    def _note_kind_of_log(self, banner: Banner, contents: DumpContents, *, is_repeat: bool) -> None:
        """Look for signs of the options that made the log, in a dump that is yet to be taken in."""
        hidden, gaps = self._hidden, self.gaps
        if banner.event in _PRINT_CHANGED_EVENTS:
            hidden.lists_every_pass = gaps.has_idle_steps = True
        if not gaps.has_idle_steps:
            functions = [*contents.functions.items()]
            is_same = len(functions) == 1 and self._module.reads_as(*functions[0])
            is_same &= contents.module_id is None
            gaps.has_idle_steps = is_repeat or is_same or banner.event is BannerEvent.BEFORE
        if banner.number:
            hidden.has_proof |= banner.number > self._last_number + 1
            self._last_number = banner.number
        hidden.pass_classes.add(banner.class_name)

    def _read_banner(
        self,
        banner: Banner,
        unit: PassUnit,
        contents: DumpContents,
        *,
        is_repeat: bool,
        is_last: bool,
    ) -> None:
        """Apply a whole dump to the module, and begin or end the step that it belongs to."""
        event, gaps = banner.event, self.gaps
        if not gaps.has_idle_steps or self._hidden.needs_signs:
            self._note_kind_of_log(banner, contents, is_repeat=is_repeat)
        if event is BannerEvent.FILTERED:
            gaps.is_filtered = True
            self._hidden.hide(unit.functions)
            self._filtered.update(unit.functions)
        if event in (BannerEvent.FILTERED, BannerEvent.IGNORED):
            return
        is_step = event is not BannerEvent.START and not is_structure(banner.class_name)
        if unit.functions and contents is _NOTHING and unit.scope != Scope.FUNCTION:
            is_step &= not self._filtered.issuperset(unit.functions)
        if event is BannerEvent.BEFORE:
            self._end_running_step()
        elif is_step:
            self._has_dumps_after_passes = True
        if unit.scope == Scope.FUNCTION:
            self._seen_functions.update(unit.functions)
            self._has_module_scope |= contents.module_id is not None
            self._is_after_lcssa = banner.class_name == "LCSSAPass"
        # A filtered module that reads as the last function did still tells that others are gone.
        if unit.scope == Scope.MODULE and contents.module_id is None and not banner.is_legacy:
            is_repeat = False
        is_after = is_step and event is not BannerEvent.BEFORE
        slot = 2 * len(self.steps)
        if is_after:
            slot += 1
        if event is BannerEvent.DELETED and unit.scope == Scope.MODULE:
            self._module.keep_only((), slot)
        elif contents.loop:
            unit = self._read_loop(banner, unit, contents, slot)
        elif not is_repeat or self._pending.last_steps:
            first_seen = len(gaps.first_seen)
            self._read_functions(banner, unit, contents, slot, is_last=is_last)
            if is_after and len(gaps.first_seen) > first_seen:
                self._attribution.first_seen_steps.add(len(self.steps))
            self._attribution.note_loop_passes_work(contents, self._module.partly_shown, is_after)
        if banner.is_legacy and contents.module_id is not None:
            self._module.share_numbers_with_machine_code(unit.functions, slot & ~1)
        if contents.functions and self._hidden.has_hidden_pass:
            self._hidden.show(self._subjects(unit, contents), len(self.steps) if is_after else None)
        self._module.declare_callees(slot)
        self._follow_stage(banner, unit, contents, slot)
        if not is_step or (unit.scope == Scope.LOOP and not unit.functions):
            return
        is_deletion = event is BannerEvent.INVALIDATED and contents is _NOTHING
        gaps.has_loops |= is_deletion
        step = self._new_step(
            banner, unit, is_known_to_change=is_deletion and unit.scope == Scope.LOOP
        )
        if not is_after:
            self._begun.append(step)
            return
        if step.is_known_to_change:
            self._lose_loop(step, slot)
        if self._begun and self._begun[-1].class_name == step.class_name:
            begun = self._begun.pop().unit
            step = step._replace(
                unit=begun if begun.scope == Scope.LOOP else unit, has_dump_before=True
            )
        self.steps.append(step)

    def _subjects(self, unit: PassUnit, contents: DumpContents) -> Collection[str]:
        """The functions in a dump that its pass ran on, and that no filter keeps out."""
        if unit.functions:
            return unit.functions
        kept_out = self._filtered - self._seen_functions if self._has_module_scope else set()
        return contents.functions.keys() - kept_out

    def _lose_loop(self, step: LoggedStep, slot: int) -> None:
        """Mark the loop that a step has done away with, since no dump shows what is left of it."""
        name, header = step.unit.functions[0], step.unit.loop
        if not (function := self._module.function(name)) or function.is_machine_code:
            return
        # A loop with no name is that of the dump before, unless its first pass deleted it.
        if header == UNNAMED_LOOP and self._begun:
            header = self._begun[-1].unit.loop
        elif header == UNNAMED_LOOP and self.gaps.has_idle_steps:
            newest_first = reversed(self.steps)
            on_loops = list(
                itertools.takewhile(lambda earlier: earlier.unit.scope == Scope.LOOP, newest_first)
            )
            if on_loops and on_loops[-1].name != step.name:
                header = on_loops[0].unit.loop
        self._module.lose_loop(name, header, slot, step.name)

    def _follow_stage(
        self, banner: Banner, unit: PassUnit, contents: DumpContents, slot: int
    ) -> None:
        """Note whether the log has reached the back end, and when it last showed the module."""
        if contents.is_machine_code:
            self.has_machine_code = self._is_in_back_end = True
        elif contents.module_id is not None:
            self.gaps.compilations[-1] = contents.module_id
            self._unseen.clear()
            self._slots_of_whole_modules.add(slot)
        elif contents.functions or contents.loop:
            self.gaps.has_parts = True
            self._unseen.add(Kind.DEFINITION if unit.scope == Scope.CGSCC else Kind.GONE)
        self._has_new_manager |= not banner.is_legacy and not contents.is_machine_code
        if not (self._is_in_back_end or (banner.is_legacy and self._has_new_manager)):
            self.optimised = slot
            if contents.module_id is not None:
                self.module_text = self._text

    def _slot_for(self, function: str | None, slot: int) -> int:
        """The slot for a change to a function: `slot`, unless an earlier step's result is due."""
        if not self._pending.last_steps:
            return slot
        return self._pending.slot_for(
            function, slot, len(self.steps), has_unseen_changes=bool(self._unseen)
        )

    def _is_outside_filter(self, function: str, unit: PassUnit) -> bool:
        """Whether, in a dump of the module, a function may have changes of passes not shown."""
        known = self._module.function(function)
        # Only with -print-module-scope does a filtered log have dumps of the whole module.
        if not known or not self._has_module_scope or function in self._seen_functions:
            return False
        if unit.scope == Scope.CGSCC:
            return self.gaps.is_filtered and function not in unit.functions
        return " optnone " not in known.first_line

    def _read_loop(
        self, banner: Banner, unit: PassUnit, contents: DumpContents, slot: int
    ) -> PassUnit:
        """Put a loop's dump back into its function, and return the unit that the loop really is."""
        assert contents.loop
        name = "".join(unit.functions)
        is_named = bool(banner.unit and banner.unit.scope == Scope.LOOP and banner.unit.functions)
        follows_its_function = self.gaps.has_idle_steps and self._is_after_lcssa
        if not (is_named or banner.is_legacy or follows_its_function):
            name = self._units.function_holding_loop(contents, self._module)
        function = self._module.function(name)
        if not function or function.is_machine_code:
            self.gaps.loops_without_function += 1
            self._hidden.hide([name] if name else ())
            return unit._replace(functions=())
        slot = self._slot_for(name, slot)
        if slot // 2 < len(self.steps):
            author = self.steps[slot // 2].name
        else:
            author = pass_names.name_of(
                banner.class_name, banner.argument, is_legacy=banner.is_legacy
            )
        header = self._module.read_loop(name, contents.loop, slot, author)
        if slot // 2 < len(self.steps) and author in _PASSES_THAT_RESHAPE_LOOPS:
            # With no dumps after passes, nothing shows what the last one did to the loop before.
            earlier = self.steps[slot // 2].unit
            if earlier.scope == Scope.LOOP and earlier.loop != header:
                self._module.lose_loop(name, earlier.loop, 2 * len(self.steps), author)
        self._hidden.show([name], len(self.steps) if banner.event is BannerEvent.AFTER else None)
        self.gaps.has_loops |= slot in self.tables.slots
        return PassUnit(
            Scope.LOOP, (name,), header if header and unit.loop == UNNAMED_LOOP else unit.loop
        )

    def _read_whole_module(self, unit: PassUnit, contents: DumpContents, slot: int) -> None:
        """Apply a dump of the whole module, crediting the step only with what it could change."""
        module = self._module
        given = unit.functions
        if self._pending.last_steps:
            given = () if self._unseen else self.steps[-1].unit.functions

        # How often some functions had changed before this dump: those that a filter may keep out,
        # and those that a function pass has been seen on, but that this one was not given.
        outside_filter: dict[str, int] = {}
        not_given: dict[str, int] = {}

        def blame(function: str | None) -> int:
            """The slot for a change to a function, or with None to any other global."""
            is_elsewhere = bool(self._unseen and given) and function not in given
            if (
                function
                and not self._pending.last_steps
                and self._is_outside_filter(function, unit)
            ):
                outside_filter[function] = module.deltas_of(function)
                is_elsewhere |= unit.scope != Scope.MODULE
            elif (
                function in self._seen_functions
                and unit.scope == Scope.FUNCTION
                and (function,) != given
            ):
                not_given[function] = module.deltas_of(function)
            return slot & ~1 if is_elsewhere else self._slot_for(function, slot)

        module.delete_dead(contents.functions, slot & ~1)
        module.read_module(contents, given, blame, unseen=self._unseen)
        changed = [name for name, count in outside_filter.items() if module.deltas_of(name) > count]
        if unit.scope == Scope.MODULE:
            for name in changed:
                self._attribution.changes_to_others[slot, module.globals[name].entity] = name
        else:
            self.gaps.is_filtered |= bool(changed)
        if not self._pending.last_steps:
            self._hidden.has_proof |= any(
                module.deltas_of(name) > count for name, count in not_given.items()
            )
        self.gaps.has_numbered_types |= module.keeps_numbers

    def _read_functions(
        self, banner: Banner, unit: PassUnit, contents: DumpContents, slot: int, *, is_last: bool
    ) -> None:
        """Apply a dump of whole functions, or of the whole module."""
        module = self._module
        if contents.module_id is not None:
            self._read_whole_module(unit, contents, slot)
            return
        for name, text in contents.functions.items():
            # Before instruction selection, a machine function is there, and empty.
            if contents.is_machine_code and "bb." not in text:
                continue
            change_slot = self._slot_for(name, slot)
            is_new = not module.function(name) and module.has_been_whole
            is_elsewhere = unit.functions and name not in unit.functions
            if (
                is_new
                and change_slot & 1
                and unit.scope != Scope.CGSCC
                and not contents.is_machine_code
            ):
                self.gaps.first_seen.append(name)
                is_elsewhere = True
            known = module.function(name) if self._hidden.needs_signs else None
            signature = known.first_line.partition("@")[2] if known else ""
            module.read_function(
                name,
                text,
                change_slot & ~1 if is_elsewhere else change_slot,
                is_machine_code=contents.is_machine_code,
                is_legacy=banner.is_legacy,
            )
            if not known or known.is_machine_code or not change_slot & 1:
                continue
            # A function pass may add attributes to the return type, but changes nothing after the
            # function's name. If that part has changed, a pass with no dump has run.
            if known.first_line.partition("@")[2] != signature:
                step_number = change_slot // 2
                author = self.steps[step_number].unit if step_number < len(self.steps) else unit
                self._hidden.has_proof |= author.scope in (Scope.FUNCTION, Scope.LOOP)
        if unit.scope == Scope.MODULE and contents.functions and not contents.is_machine_code:
            self.gaps.is_filtered = True
            if not (is_last or banner.is_legacy):
                module.keep_only(contents.functions, self._slot_for(None, slot))

    def _count_unseen_results(self) -> None:
        """Add to `gaps` the steps of this compilation whose result no dump showed."""
        self.gaps.unseen_results += self._pending.count_never_shown(len(self.steps))
        self._pending = PendingResults()

    def _failing_step(self) -> LoggedStep | None:
        """The step that was running when the compiler failed, if the log tells."""
        reported = crashes.step_in(self.failure)
        if self._begun and reported:
            last = self._begun[-1]
            # With no dumps after passes, only the crash report tells that the last one has ended.
            if {last.name, last.class_name}.isdisjoint((reported.name, reported.class_name)):
                self._end_running_step()
        return self._begun[-1] if self._begun else reported

    def finish(
        self, failure: str = "", module: str = "", *, every_pass: bool | None = True
    ) -> None:
        """Finish reading, once every dump has been given to `read`.

        `failure` is how the compiler ended, if not well, and `module` is the IR that it made.
        `every_pass` says whether the log has each pass that ran. With None, that is worked out.
        """
        self._tearing.finish()
        self.failure = failure or self.failure
        # With -print-before=X and -print-after=Y, X begins and is never seen to end.
        ended = {
            step.class_name for step in self.steps if step.has_dump_before and step.has_dump_after
        }
        if (
            self._has_dumps_after_passes
            and self._hidden.needs_signs
            and not every_pass
            and not self.failure
        ):
            begun = [step for step in self._begun if step.class_name in ended]
            if begun != self._begun and any(as_stretch(step) != step for step in self.steps):
                self._begun, self._hidden.has_proof = begun, True
        if self._begun and self._has_dumps_after_passes and self._contents is not _NOTHING:
            self.failure = self.failure or f"The log ends while {self._begun[-1].name} is running."
        if self.failure:
            self.unfinished = self._failing_step()
        else:
            self._end_running_step()
        self._count_unseen_results()
        if module and not self.failure:
            self._read_result(module)
        self._note_doubted_functions()
        self._attribution.settle(self._module.first_lines(), every_pass=every_pass)
        # -filter-passes has the same banners as -filter-print-funcs, and leaves no function out.
        if self._filtered and self._filtered <= self._seen_functions:
            self.gaps.is_filtered = False
        if nodes := self.tables.numbering.take_metadata():
            self.tables.add(INPUT, 0, Kind.METADATA, "", nodes)
