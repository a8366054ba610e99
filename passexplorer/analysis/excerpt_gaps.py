"""What a log lacks at one version, and what an excerpt can safely put in its place."""

import re
from collections.abc import Iterable

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.errors import InputError
from passexplorer.ir.listing import Listing
from passexplorer.ir.names import spelling_of
from passexplorer.store.dump_coverage import DumpCoverage, coverage_of, how_to_get_whole_modules
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.support.markup import list_briefly

_ATTRIBUTE_GROUP = re.compile(r'("[^"\n]*")| #\d+')
_BRANCH_WEIGHTS = re.compile(r", !prof !\d+")
_POINTER = re.compile(r"\bptr\b|\*")
_STRING = re.compile(r'"[^"\n]*"')


def _coverage(run: Recording) -> DumpCoverage | None:
    return coverage_of(run.data)


def is_placeholder(header: str) -> bool:
    """Whether a global's line is the comment that stands for a callee that no dump has shown."""
    return header.startswith(";")


def why_no_excerpt(state: ModuleState, function: GlobalState) -> str:
    """Why a log shows too little of a function of IR for any excerpt of it; "" if it is enough."""
    coverage = state.run.cached(_coverage)
    if coverage is None:
        return ""
    listing = state.history.listing(function)
    if any(block.log_gaps for block in listing.blocks):
        return (
            f"The log does not show all of {in_words(function.name)} at this step: a loop pass "
            "changed blocks outside the loop that was dumped. A later step may be whole. "
            f"{how_to_get_whole_modules(state.run.data)}"
        )
    if not coverage.whole_versions:
        text = "\n".join(line.text for line in listing.lines(metadata=False))
        if _POINTER.search(_STRING.sub("", text)):
            return (
                f"{in_words(function.name)} uses pointers, and the log has no dump of a whole "
                "module, so the target's data layout is unknown. "
                f"{how_to_get_whole_modules(state.run.data)}"
            )
    return ""


class ExcerptGaps:
    """Fills the gaps that one excerpt meets, and keeps a list of them. A native run has none."""

    def __init__(self, state: ModuleState) -> None:
        self._state = state
        self._coverage = coverage = state.run.cached(_coverage)
        self._whole_version = coverage.last_whole_version(state.version) if coverage else None
        self.is_of_log = coverage is not None
        # Whether no dump showed this version whole.
        self.is_partial = self.is_of_log and self._whole_version != state.version
        # Whether other functions and variables may have changed since they were last shown.
        self.may_be_stale = self.is_partial and coverage is not None and coverage.hides_changes
        self.unknown_variables: list[str] = []
        self._unknown_functions: list[str] = []
        self._lacking: dict[str, None] = {}

    def note_lack(self, noun: str) -> None:
        """Note that the excerpt is without something, such as "some !tbaa"."""
        self._lacking[noun] = None

    def omissions(self) -> tuple[str, ...]:
        """A clause for each kind of gap that has been met."""
        clauses = []
        if self._coverage and not self._coverage.whole_versions:
            clauses.append("the log names no target")
        elif self.is_partial:
            kept = "other globals, metadata" if self.may_be_stale else "metadata"
            clauses.append(f"{kept} and attributes are as the log's last whole module had them")
        clauses += (f"the log lacks {noun}" for noun in self._lacking)
        if unknown := self.unknown_variables + self._unknown_functions:
            clauses.append(f"the trace does not show {list_briefly(readable(*sorted(unknown)))}")
        return tuple(clauses)

    def _line_shown_later(self, name: str) -> str | None:
        """The line of a declaration or a constant that a pass made, from the next dump with it.

        A dump of one function does not show what its pass added to the module.
        """
        history = self._state.history
        if not self.is_partial or name.isdigit():
            return None
        for entity in history.entities_named(name):
            for later in history.life(entity)[0]:
                if later.version <= self._state.version or later.kind == Kind.GONE:
                    continue
                if later.is_defined:
                    return None
                line = history.header(later)
                if not is_placeholder(line):
                    is_fixed = later.kind == Kind.DECLARATION or " constant " in line
                    return line if is_fixed else None
        return None

    def line_for_unknown(self, name: str, user: str, *, is_called: bool) -> str:
        """A line for a global that the recording lacks. `user` is the text that mentions it.

        Unless a later dump shows the global, the line claims nothing of it.
        """
        if line := self._line_shown_later(name):
            return line
        spelling = spelling_of(name, "@")
        if not self.is_of_log and self._state.history.entities_named(name):
            # Metadata may still name a function that the inliner has used up.
            return f"declare void {spelling}(...)"
        if is_called:
            self._unknown_functions.append(name)
            return f"declare void {spelling}(...)"
        self.unknown_variables.append(name)
        is_per_thread = re.search(rf"@llvm\.threadlocal\.address.* {re.escape(spelling)}\)", user)
        kind = "thread_local global" if is_per_thread else "global"
        # It has no bytes that could be read, and its address may even be null.
        return f"{spelling} = extern_weak {kind} [0 x i8]"

    def refuse_namesakes(self, user: GlobalState, mentioned: Iterable[str]) -> None:
        """Raise `InputError` if a later compilation of the log has taken over one of these names.

        Within one compilation of a log, a name always has the same identity.
        """
        history = self._state.history
        for name in mentioned if self.is_of_log else ():
            entities = history.entities_named(name)
            if len(entities) == 1:
                continue
            then, now = (history.states(entities, at) for at in (user.version, self._state.version))
            if then and now and then[-1].entity != now[-1].entity:
                raise InputError(
                    f"{in_words(user.name)} is from an earlier compilation in this log, and a "
                    f"later one has its own {in_words(name)}. Ask about a step of the earlier one."
                )

    def blocks_with_new_successors(self, function: GlobalState, listing: Listing) -> set[int]:
        """The blocks whose edges differ from those in the last dump of the whole module.

        The trace keeps such a block's old branch weights, which may now be on the wrong edges.
        """
        if not self.is_partial:
            return set()
        history, version = self._state.history, self._whole_version
        earlier = history.state(function.entity, version) if version else None
        blocks = history.listing(earlier).blocks if earlier else []
        successors = {block.id: block.successors for block in blocks}
        return {
            block.id for block in listing.blocks if successors.get(block.id) != block.successors
        }

    def without_branch_weights(self, terminator: str) -> str:
        """A terminator without any `!prof`."""
        shorter = _BRANCH_WEIGHTS.sub("", terminator)
        if shorter != terminator:
            self.note_lack("some !prof")
        return shorter

    def without_undefined_groups(self, text: str) -> str:
        """A line without the attribute groups that no dump defined. All others are spelled out.

        A call's own attributes only add to what its callee and its caller say, so without them
        LLVM knows less, but nothing false.
        """
        if " #" not in text:
            return text
        shorter = _ATTRIBUTE_GROUP.sub(lambda match: match[1] or "", text)
        if shorter != text:
            self.note_lack("the attributes of some calls")
        return shorter
