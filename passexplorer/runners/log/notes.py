"""Says what a log could not give."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.analysis.symbols import readable
from passexplorer.support.markup import counted, list_briefly

# At most this many bytes of the text between dumps are kept.
MOST_OTHER_TEXT = 10**7


@dataclass
class Gaps:
    """What the reader noticed to be missing or uncertain in a log."""

    # The module's name in each compilation that the log has.
    compilations: list[str] = field(default_factory=lambda: [""])
    # Functions that the log first shows after a pass.
    first_seen: list[str] = field(default_factory=list)
    # Functions that the inliner may have deleted, with no dump to show it.
    maybe_deleted: list[str] = field(default_factory=list)
    # Whether some dumps of IR are not whole modules.
    has_parts: bool = False
    # Whether changed loops are dumped without their functions.
    has_loops: bool = False
    is_filtered: bool = False
    # Whether some steps stand for several passes.
    has_stretches: bool = False
    # Whether the log is too short to tell if it leaves passes out.
    may_hide_passes: bool = False
    is_of_chosen_passes: bool = False
    # Whether it has passes that changed nothing.
    has_idle_steps: bool = False
    has_numbered_types: bool = False
    # How many dumps are of a loop whose function is not known.
    loops_without_function: int = 0
    # How many steps have no dump of their result.
    unseen_results: int = 0
    # How many dumps have lost their end.
    damaged: int = 0
    # The size of the text between dumps.
    other_text: int = 0


class _Note(NamedTuple):
    """A gap in a log, and what whoever made or read the log can do about it."""

    gap: str
    advice: str = ""


def _list_functions(symbols: list[str]) -> str:
    return list_briefly(readable(*dict.fromkeys(symbols)))


def _notes_on_hidden_passes(gaps: Gaps) -> Iterator[_Note]:
    """Yield notes for the user on steps that stand for several passes."""
    if not gaps.has_stretches:
        return
    yield _Note(
        'Some work has no dump. A step named "(passes up to X)" or "(passes from X on)" has '
        "the changes of all the passes between two dumps, and the trace ends at the last dump.",
        "To see what X did alone, print both before and after it.",
    )
    if gaps.is_of_chosen_passes:
        yield _Note(
            "The log seems to be of some passes only, as from -print-after=PASS.",
            "If it is of all that ran, read it with every_pass=True.",
        )


def _notes_on_unseen_code(gaps: Gaps) -> Iterator[_Note]:
    """Yield notes for the user on the functions and other IR that a log shows late or never."""
    if len(gaps.compilations) > 1:
        names = [name for name in dict.fromkeys(gaps.compilations) if name]
        listed = f" ({list_briefly(names)})" if names else ""
        yield _Note(
            f"The log has {len(gaps.compilations):,} compilations{listed}, shown one after the "
            "other in one module."
        )
    if gaps.first_seen:
        yield _Note(
            f"The log first shows {_list_functions(gaps.first_seen)} after a pass. The earlier "
            "form is unknown, so that step shows no change.",
            "-print-before-all gives it.",
        )
    if gaps.maybe_deleted:
        yield _Note(
            "The log does not tell whether the inliner deleted "
            f"{_list_functions(gaps.maybe_deleted)}, so the trace keeps what was last shown.",
            "px.record tells, and so does an unfiltered -print-after-all.",
        )
    if gaps.has_parts:
        yield _Note(
            "Only a dump of the whole module has variables, metadata and attribute groups. In "
            "between they are as last seen, and no step is marked for changing them.",
            "-print-module-scope gives them.",
        )
    if gaps.has_loops:
        yield _Note(
            "A loop's dump lacks the rest of its function. A block that a loop pass edited there "
            'is marked "Not in the log" until a dump has it.',
            "-print-loop-func-scope or -print-before-changed keeps those edits out of the next "
            "step.",
        )
    if gaps.is_filtered:
        yield _Note(
            "The log is filtered, so other functions, and the steps on them, are missing or stay "
            "as they began."
        )


def _notes_on_kind_of_log(gaps: Gaps) -> Iterator[_Note]:
    """Yield notes for the user on what a log of this kind cannot tell."""
    if gaps.may_hide_passes:
        yield _Note(
            "This log has too few passes to tell whether it has them all, and was read as if it "
            "did.",
            "If it is from -print-after=PASS or the like, read it with every_pass=False.",
        )
    if not gaps.has_idle_steps:
        yield _Note(
            "The log has no pass that changed nothing, so it may leave passes out, as "
            "-print-changed=quiet does. That also leaves out a pass that deletes or fully unrolls "
            "a loop, so the next step is named for both."
        )
    if gaps.has_numbered_types:
        yield _Note(
            "Some types have numbers for names, so values keep LLVM's numbers, and diffs are "
            "longer."
        )


def _notes_on_text_left_out(gaps: Gaps) -> Iterator[_Note]:
    """Yield notes for the user on the dumps and other text that the trace leaves out."""
    if gaps.loops_without_function:
        yield _Note(
            f"Left out: {counted(gaps.loops_without_function, 'dump')} of a loop whose function "
            "the log had not shown."
        )
    if gaps.unseen_results:
        yield _Note(
            f"No dump shows the result of {counted(gaps.unseen_results, 'step')}, so no change is "
            "shown there.",
            "-print-after-all gives it.",
        )
    if gaps.damaged:
        yield _Note(f"Left out: {counted(gaps.damaged, 'damaged dump')}.")
    if gaps.other_text > MOST_OTHER_TEXT:
        yield _Note(
            f"Of the text between dumps, the first {MOST_OTHER_TEXT / 1e6:g} MB is kept as the "
            "output."
        )


def notes_on(gaps: Gaps, *, with_advice: bool) -> tuple[str, ...]:
    """Return the hints of a log's trace: a sentence or two on each gap, the gravest first.

    The advice is on how to make or read the log, so it is only for a log that the user made.
    """
    notes = (
        *_notes_on_hidden_passes(gaps),
        _Note(
            "This was read from a log. Blocks and instructions are followed by matching their "
            "text, so a history may mistake one for another."
        ),
        *_notes_on_unseen_code(gaps),
        *_notes_on_kind_of_log(gaps),
        *_notes_on_text_left_out(gaps),
    )
    if with_advice:
        return tuple(f"{note.gap} {note.advice}".strip() for note in notes)
    return tuple(note.gap for note in notes)
