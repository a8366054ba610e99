"""Turns a log's dumps into steps, and decides which step each change is down to."""

from passexplorer.errors import InputError
from passexplorer.ir import dumps
from passexplorer.ir.dumps import Contents
from passexplorer.logs import crashes, pass_names
from passexplorer.logs.banners import UNNAMED_LOOP, Banner, Event, Unit, is_structure
from passexplorer.logs.deletions import Deletions
from passexplorer.logs.module import Module
from passexplorer.logs.notes import MOST_OTHER_TEXT, Gaps
from passexplorer.logs.stream import Dump
from passexplorer.logs.tables import INPUT, Step, Tables
from passexplorer.logs.units import Units
from passexplorer.store.schema import Kind, Scope

# Each runs once, at the start of a named pipeline.
_OPENERS = ("Annotation2MetadataPass", "MemProfRemoveInfo", "BeforeOptimizationMarkerPass")
_NOTHING = Contents({})
_CUT = "The log ends in the middle of a dump."


class Reader:
    """Give it each dump, and then call `finish`."""

    def __init__(self) -> None:
        self.tables, self.gaps = Tables(), Gaps()
        self.steps: list[Step] = []
        self.unfinished: Step | None = None
        self.failure = ""
        self.output = bytearray()
        self.has_machine_code = False
        # The last slot before code generation, and the last whole module up to there.
        self.optimised, self.module_text = INPUT, ""
        self._module = Module(self.tables, first_seen=self.gaps.first_seen)
        self._units, self._deletions = Units(), Deletions()
        self._text, self._contents = "", _NOTHING
        self._begun: list[Step] = []
        self._has_afters = self._has_new_manager = self._is_in_back_end = False
        # With -print-before-all alone: the last step on each function, or under None the module.
        self._awaited: dict[str | None, int] = {}
        self._seen_after: dict[str | None, int] = {}
        self._unseen: set[Kind] = set()
        self._filtered: set[str] = set()
        self._given: set[str] = set()  # the functions that a function pass has been seen on
        self._first = 0  # this compilation's first step

    def _keep_text(self, text: str) -> None:
        self.gaps.other_text += len(text)
        self.output += text.encode()[: max(MOST_OTHER_TEXT - len(self.output), 0)]
        if words := crashes.crash_in(text):
            self.failure = self.failure or words

    def read(self, dump: Dump) -> None:
        """Take in the next dump."""
        banner, text, is_last = dump
        if banner is None:
            self._keep_text(text[1:])
            return
        is_repeat = text == self._text and not is_last
        contents = self._contents
        if not is_repeat:
            contents = _NOTHING if len(text) < 3 else self._contents_of(banner, dump)
        if contents.is_cut:
            self._read_damaged(banner, dump, contents)
            return
        if contents is not _NOTHING:
            self._text, self._contents = text, contents
        if self._starts_again(banner, contents):
            self._start_compilation()
            is_repeat = False
        if missed := self._deletions.follow(banner, contents, 2 * len(self.steps)):
            names, slot = missed
            self._module.delete(filter(names.__contains__, self._discardable()), slot)
        if unit := self._units.of(banner, contents, self._module):
            self._read_banner(banner, unit, contents, is_repeat=is_repeat, is_last=is_last)
        elif banner.event is Event.AFTER and self._begun:
            self._begun.pop()
        for other in (*self._module.other_text, *[contents.other_text] * bool(contents.other_text)):
            self._keep_text(other)
        self._module.other_text.clear()
        if is_last and banner.event in (Event.BEFORE, Event.AFTER) and contents is _NOTHING:
            self._read_damaged(banner, dump, contents)
        elif is_last and text.rpartition("\n")[2].startswith(("*", ";", "# *")):
            self.failure = self.failure or _CUT

    def _discardable(self) -> list[str]:
        return self._module.discardable(is_filtered=self.gaps.is_filtered)

    def _note_doubted_functions(self) -> None:
        if self._deletions.is_in_doubt:
            self.gaps.maybe_deleted += self._module.unused(self._discardable())

    def _read_result(self, text: str) -> None:
        """The optimised module has what no dump showed. It is down to no step."""
        contents, module, slot = (
            dumps.contents_of_output(text),
            self._module,
            self.optimised + 1 & ~1,
        )
        if contents.module_id is None or contents.is_cut or len(self.gaps.compilations) > 1:
            return
        gone = [
            name
            for name, own in module.globals.items()
            if own.kind == Kind.DEFINITION and own.slot <= slot and name not in contents.functions
        ]
        module.delete(gone, slot if self._deletions.slot is None else self._deletions.slot)
        self._deletions = Deletions()
        is_whole = module.has_been_whole and not self.gaps.is_filtered
        # A back end's deltas have been made from the module as it was.
        is_last = slot == 2 * len(self.steps) and not self.has_machine_code
        if is_behind := bool(self._unseen) and is_whole and is_last:
            module.read_module(contents, (), lambda _: slot, unseen=self._unseen)
        if gone or is_behind:
            self.optimised = slot

    def _contents_of(self, banner: Banner, dump: Dump) -> Contents:
        contents = dumps.contents_of(dump.text, may_be_cut=dump.is_last)
        is_empty = not (contents.functions or contents.loop or contents.module_id is not None)
        is_odd = is_empty or contents.is_cut or contents.loop or contents.other_text
        if banner.event is Event.AFTER and is_odd and dumps.is_difference(dump.text):
            raise InputError(
                "This log has differences, as from -print-changed=diff or cdiff, which leave too "
                "much out. Make it with plain -print-changed, or with -print-after-all."
            )
        if not dump.is_last and crashes.crash_in(contents.other_text):
            return dumps.contents_of(dump.text, may_be_cut=True)
        if dump.is_last and banner.event in (Event.BEFORE, Event.AFTER, Event.START):
            is_bare = is_empty and not contents.outline and "<null>" not in dump.text
            if is_bare or self._is_start_of_module(dump.text, contents):
                return contents._replace(is_cut=True)
        return contents

    def _is_start_of_module(self, text: str, contents: Contents) -> bool:
        """Nothing marks a module's end, so the log's last is held against the one before."""
        if contents.module_id is None or contents.nodes:
            return False
        if not contents.functions and "\n!0 = " in self.module_text:
            return True
        return len(text.rstrip()) < len(self._text.rstrip()) and self._text.startswith(text)

    def _step(self, banner: Banner, unit: Unit, *, is_known_to_change: bool = False) -> Step:
        name = pass_names.name_of(banner.class_name, banner.argument, is_legacy=banner.is_legacy)
        return Step(name, banner.class_name, unit, len(self.output), is_known_to_change)

    def _read_damaged(self, banner: Banner, dump: Dump, contents: Contents) -> None:
        words = crashes.crash_in(dump.text)
        self.failure = self.failure or words or _CUT * dump.is_last
        if not dump.is_last:
            self.gaps.damaged += 1
            self._begun.clear()
        elif banner.event is not Event.START and not is_structure(banner.class_name):
            shown = contents if contents.loop or not banner.unit else _NOTHING
            unit = self._units.of(banner, shown, self._module)
            if banner.event is Event.BEFORE:
                self._settle_begun()
            if unit and (unit.functions or unit.scope == Scope.MODULE):
                self._begun.append(self._step(banner, unit))

    def _starts_again(self, banner: Banner, contents: Contents) -> bool:
        """Whether a dump is the first of another compilation."""
        names, is_under_way = self.gaps.compilations, len(self.steps) > self._first
        if contents.module_id is not None and names[-1] not in ("", contents.module_id):
            return True
        if banner.event is Event.START:
            return is_under_way
        if not is_under_way or banner.is_legacy or contents.is_machine_code:
            return False
        first = self.steps[self._first].class_name
        is_opener = banner.class_name == first and first in _OPENERS and not self._begun
        return is_opener or (self._is_in_back_end and bool(contents.functions))

    def _start_compilation(self) -> None:
        self._settle_begun()
        self.gaps.compilations.append("")
        self._count_unseen_results()
        self._note_doubted_functions()
        self._first, self._units, self._deletions = len(self.steps), Units(), Deletions()
        self._module = self._module.following(2 * self._first)
        self._begun, self._unseen, self._filtered, self._given = [], set(), set(), set()
        self._is_in_back_end = False

    def _settle_begun(self) -> None:
        """In a log with no dumps after passes, a pass has ended when the next begins."""
        if self._begun and not self._has_afters:
            step = self._begun.pop()
            self._awaited.update(dict.fromkeys(step.unit.functions or [None], len(self.steps)))
            self._end(step)

    def _end(self, step: Step) -> None:
        self.steps.append(step)
        if 2 * len(self.steps) - 1 not in self.tables.slots and len(self.steps) > 1:
            self.gaps.has_idle_steps |= self.gaps.first_seen[-1:] != [*step.unit.functions]

    def _read_banner(
        self, banner: Banner, unit: Unit, contents: Contents, *, is_repeat: bool, is_last: bool
    ) -> None:
        event, gaps = banner.event, self.gaps
        if event is Event.FILTERED:
            gaps.is_filtered = True
            self._filtered.update(unit.functions)
        if event in (Event.FILTERED, Event.IGNORED):
            return
        is_step = event is not Event.START and not is_structure(banner.class_name)
        if self._filtered.intersection(unit.functions):
            if contents is _NOTHING and unit.scope != Scope.FUNCTION:
                is_step &= not self._filtered.issuperset(unit.functions)
            else:
                gaps.hides_passes |= len(unit.functions) == 1
        if event is Event.BEFORE:
            self._settle_begun()
        elif is_step:
            self._has_afters = True
        if unit.scope == Scope.FUNCTION:
            self._given.update(unit.functions)
        # A filtered module that reads as the last function did still tells that others are gone.
        if unit.scope == Scope.MODULE and contents.module_id is None and not banner.is_legacy:
            is_repeat = False
        is_after = is_step and event is not Event.BEFORE
        slot = 2 * len(self.steps) + is_after
        if event is Event.DELETED and unit.scope == Scope.MODULE:
            self._module.keep_only((), slot)
        elif contents.loop:
            unit = self._read_loop(banner, unit, contents, slot)
        elif not is_repeat or self._awaited:
            self._read_functions(banner, unit, contents, slot, is_last=is_last)
        self._module.declare_callees(slot)
        self._follow_stage(banner, unit, contents, slot)
        if not is_step or (unit.scope == Scope.LOOP and not unit.functions):
            return
        is_deletion = event is Event.INVALIDATED and contents is _NOTHING
        gaps.has_loops |= is_deletion
        step = self._step(banner, unit, is_known_to_change=is_deletion and unit.scope == Scope.LOOP)
        if not is_after:
            self._begun.append(step)
            return
        if self._begun and self._begun[-1].class_name == step.class_name:
            begun = self._begun.pop().unit
            step = step._replace(unit=begun) if begun.scope == Scope.LOOP else step
        self._end(step)

    def _follow_stage(self, banner: Banner, unit: Unit, contents: Contents, slot: int) -> None:
        if contents.is_machine_code:
            self.has_machine_code = self._is_in_back_end = True
        elif contents.module_id is not None:
            self.gaps.compilations[-1] = contents.module_id
            self._unseen.clear()
        elif contents.functions or contents.loop:
            self.gaps.has_parts = True
            self._unseen.add(Kind.DEFINITION if unit.scope == Scope.CGSCC else Kind.GONE)
        self._has_new_manager |= not banner.is_legacy and not contents.is_machine_code
        if not (self._is_in_back_end or (banner.is_legacy and self._has_new_manager)):
            self.optimised = slot
            if contents.module_id is not None:
                self.module_text = self._text

    def _slot_for(self, function: str | None, slot: int) -> int:
        """With no dumps after passes, a change is down to the last pass that could make it."""
        if not self._awaited:
            return slot
        number = max(self._awaited.get(function, -1), self._awaited.get(None, -1))
        if function is None and number != len(self.steps) - 1:
            return 2 * len(self.steps) - 1 if not self._unseen else slot
        if number <= self._seen_after.get(function, -1):
            return slot
        self._seen_after[function] = number
        return 2 * number + 1

    def _is_outside_filter(self, function: str, unit: Unit) -> bool:
        """Whether, in a dump of the module, a function may have changes of passes not shown."""
        own = self._module.function(function)
        if not own or not self._given or function in self._given:
            return False
        if unit.scope == Scope.CGSCC:
            return self.gaps.is_filtered and function not in unit.functions
        return " optnone " not in own.first_line

    def _read_loop(self, banner: Banner, unit: Unit, contents: Contents, slot: int) -> Unit:
        assert contents.loop
        name = "".join(unit.functions)
        is_named = bool(banner.unit and banner.unit.scope == Scope.LOOP and banner.unit.functions)
        if not (is_named or banner.is_legacy or self.gaps.has_idle_steps):
            name = self._units.home_of(contents, self._module)
        function = self._module.function(name)
        if not function or function.is_machine_code:
            self.gaps.homeless_loops += 1
            return unit._replace(functions=())
        slot = self._slot_for(name, slot)
        header = self._module.read_loop(name, contents.loop, slot)
        self.gaps.has_loops |= slot in self.tables.slots
        return Unit(Scope.LOOP, (name,), header if unit.loop == UNNAMED_LOOP else unit.loop)

    def _read_functions(
        self, banner: Banner, unit: Unit, contents: Contents, slot: int, *, is_last: bool
    ) -> None:
        module = self._module
        if contents.module_id is not None:
            given = unit.functions
            if self._awaited:
                given = () if self._unseen else self.steps[-1].unit.functions

            def blame(function: str | None) -> int:
                is_elsewhere = bool(self._unseen and given) and function not in given
                if function and not self._awaited and self._is_outside_filter(function, unit):
                    is_elsewhere, outside[function] = True, module.deltas_of(function)
                return slot & ~1 if is_elsewhere else self._slot_for(function, slot)

            outside: dict[str, int] = {}
            module.delete_dead(contents.functions, slot & ~1)
            module.read_module(contents, given, blame, unseen=self._unseen)
            self.gaps.is_filtered |= any(module.deltas_of(f) > n for f, n in outside.items())
            self.gaps.has_numbered_types |= module.keeps_numbers
            return
        for name, text in contents.functions.items():
            # Before instruction selection, a machine function is there, and empty.
            if contents.is_machine_code and "bb." not in text:
                continue
            own = self._slot_for(name, slot)
            is_new = not module.function(name) and module.has_been_whole
            is_elsewhere = unit.functions and name not in unit.functions
            if is_new and own & 1 and unit.scope != Scope.CGSCC and not contents.is_machine_code:
                self.gaps.first_seen.append(name)
                is_elsewhere = True
            module.read_function(
                name,
                text,
                own & ~1 if is_elsewhere else own,
                is_machine_code=contents.is_machine_code,
                is_legacy=banner.is_legacy,
            )
        if unit.scope == Scope.MODULE and contents.functions and not contents.is_machine_code:
            self.gaps.is_filtered = True
            if not (is_last or banner.is_legacy):
                module.keep_only(contents.functions, self._slot_for(None, slot))

    def _count_unseen_results(self) -> None:
        seen, last = self._seen_after, self._awaited.get(None, -1)
        numbers = {n for name, n in self._awaited.items() if name and n > seen.get(name, -1)}
        numbers |= {last} if last >= 0 and last == len(self.steps) - 1 else set()
        self.gaps.unseen_results += len(numbers)
        self._awaited, self._seen_after = {}, {}

    def finish(self, failure: str = "", module: str = "") -> None:
        """`failure` is how the compiler ended, if not well, and `module` the IR that it made."""
        self.failure = failure or self.failure
        if self._begun and self._has_afters and self._contents is not _NOTHING:
            self.failure = self.failure or f"The log ends while {self._begun[-1].name} is running."
        if not self.failure:
            self._settle_begun()
        elif self._begun:
            self.unfinished = self._begun[-1]
        else:
            self.unfinished = crashes.step_in(self.failure)
        self._count_unseen_results()
        if module and not self.failure:
            self._read_result(module)
        self._note_doubted_functions()
        if nodes := self.tables.numbering.take_metadata():
            self.tables.add(INPUT, 0, Kind.METADATA, "", nodes)
