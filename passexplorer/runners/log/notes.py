"""Says what a log could not give."""

from dataclasses import dataclass, field

from passexplorer.analysis.symbols import readable
from passexplorer.support.markup import counted, some

MOST_OTHER_TEXT = 10**7


@dataclass
class Gaps:
    """What was noticed as a log was read."""

    compilations: list[str] = field(default_factory=lambda: [""])  # each one's module
    first_seen: list[str] = field(default_factory=list)
    maybe_deleted: list[str] = field(default_factory=list)
    has_parts: bool = False  # dumps of IR that are not whole modules
    has_loops: bool = False  # changed ones, without their functions
    is_filtered: bool = False
    has_stretches: bool = False  # steps that stand for several passes
    may_hide_passes: bool = False  # nothing in the log tells whether it does
    is_of_chosen_passes: bool = False
    has_idle_steps: bool = False
    has_numbered_types: bool = False
    homeless_loops: int = 0
    unseen_results: int = 0
    damaged: int = 0
    other_text: int = 0


def notes_on(gaps: Gaps) -> tuple[str, ...]:
    """A sentence or two for each."""
    names = [name for name in gaps.compilations if name]
    first_seen = some(readable(*dict.fromkeys(gaps.first_seen))) if gaps.first_seen else ""
    doubted = some(readable(*dict.fromkeys(gaps.maybe_deleted))) if gaps.maybe_deleted else ""
    notes = {
        'Some work has no dump. A step named "(passes up to X)" or "(passes from X on)" has '
        "the changes of all the passes between two dumps, and the trace ends at the last dump. To "
        "see what X did alone, print both before and after it.": gaps.has_stretches,
        "The log seems to be of some passes only, as from -print-after=PASS. If it is of all that "
        "ran, read it with every_pass=True.": gaps.is_of_chosen_passes and gaps.has_stretches,
        "This was read from a log, which has no times, remarks or analyses. Blocks and "
        "instructions are followed by matching their text, so a history may mistake one for "
        "another.": True,
        f"The log has {len(gaps.compilations):,} compilations"
        f"{f' ({some([*dict.fromkeys(names)])})' if names else ''}, shown one after the other in "
        "one module.": len(gaps.compilations) > 1,
        f"The log first shows {first_seen} after a pass. The earlier form is unknown, so that "
        "step shows no change. -print-before-all gives it.": first_seen,
        f"The log does not tell whether the inliner deleted {doubted}, so the trace keeps what was "
        "last shown. px.record tells, and so does an unfiltered -print-after-all.": doubted,
        "Only a dump of the whole module has variables, metadata and attribute groups. In between "
        "they are as last seen, and no step is marked for changing them. -print-module-scope "
        "gives them.": gaps.has_parts,
        "A loop's dump lacks the rest of its function. A block that a loop pass edited there is "
        'marked "Not in the log" until a dump has it. -print-loop-func-scope or '
        "-print-before-changed keeps those edits out of the next step.": gaps.has_loops,
        "The log is filtered, so other functions, and the steps on them, are missing or stay as "
        "they began.": gaps.is_filtered,
        "This log has too few passes to tell whether it has them all, and was read as if it did. "
        "If it is from -print-after=PASS or the like, read it with every_pass=False.": (
            gaps.may_hide_passes
        ),
        "The log has no pass that changed nothing, so it may leave passes out, as "
        "-print-changed=quiet does. That also leaves out a pass that deletes or fully unrolls a "
        "loop, so the next step is named for both.": not gaps.has_idle_steps,
        "Some types have numbers for names, so values keep LLVM's numbers, and diffs are "
        "longer.": gaps.has_numbered_types,
        f"Left out: {counted(gaps.homeless_loops, 'dump')} of a loop whose function the log had "
        "not shown.": gaps.homeless_loops,
        f"No dump shows the result of {counted(gaps.unseen_results, 'step')}, so no change is "
        "shown there. -print-after-all gives it.": gaps.unseen_results,
        f"Left out: {counted(gaps.damaged, 'damaged dump')}.": gaps.damaged,
        f"Of the text between dumps, the first {MOST_OTHER_TEXT / 1e6:g} MB is kept as the "
        "output.": gaps.other_text > MOST_OTHER_TEXT,
    }
    return tuple(note for note, applies in notes.items() if applies)
