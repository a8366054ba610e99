"""Which ways of treating the loops are worth an attempt, and in which order."""

from collections.abc import Iterator

from passexplorer.validation.search.attempt import Plan
from passexplorer.validation.search.loops import Loop
from passexplorer.validation.search.promotion import sunk_stores
from passexplorer.validation.search.subject import Subject
from passexplorer.validation.search.walking import Treatment
from passexplorer.validation.semantics.forgetting import written_parts
from passexplorer.validation.semantics.memory import WORLD_PART

_CUT = Treatment(unrolled=0, is_cut=True)
_MOST_UNROLLED = 32
_MOST_PEELED = 3


def _changed_pairs(subject: Subject) -> dict[Loop, Loop]:
    """The paired loops whose instructions differ."""
    pairs = subject.loop_pairs.items()
    return {old: new for old, new in pairs if not subject.partners.is_untouched(old, new)}


def _can_be_skipped(subject: Subject, loop: Loop) -> bool:
    """Whether a loop of the source is sure to end, and nobody outside can see it run."""
    parts = (written_parts(subject.pair.source, i) for i in subject.source.instructions_in(loop))
    return subject.source.must_progress(loop) and not any(WORLD_PART in part for part in parts)


def plans_for_proof(subject: Subject) -> Iterator[Plan]:
    """Yield the plans by which all executions would be covered."""
    paired = {*subject.loop_pairs, *subject.loop_pairs.values()}
    lost = [loop for loop in subject.source_tree.loops if loop not in paired]
    gained = [loop for loop in subject.target_tree.loops if loop not in paired]
    new_instructions = len(subject.target.keys) - len(subject.partners.twins)
    treatments = dict.fromkeys(paired, _CUT) | dict.fromkeys(gained, Treatment(2, is_cut=False))
    for loop in lost:
        copies = 3 * new_instructions // len(subject.source.instructions_in(loop))
        treatments[loop] = Treatment(min(2 + copies, _MOST_UNROLLED), is_cut=False)
    changed = _changed_pairs(subject)
    sides = subject.source, subject.target, subject.partners
    promoted = [loop for pair in changed.items() if sunk_stores(*sides, *pair) for loop in pair]
    # After one turn, the source's memory has what the target keeps in a register.
    promoting = Plan(treatments | dict.fromkeys(promoted, Treatment(1, is_cut=True)))
    new_stores = [
        i
        for i in subject.target.keys.keys() - subject.partners.twins.values()
        if i.opcode == "store"
    ]
    if promoted and new_stores and not gained:
        yield promoting
    yield Plan(treatments)
    if lost and all(_can_be_skipped(subject, loop) for loop in lost):
        yield Plan(treatments | dict.fromkeys(lost, _CUT))
    if gained:
        return
    yield Plan(treatments, keeps_poison=True)
    innermost = {old: new for old, new in changed.items() if not old.inner}
    if not innermost:
        return
    smallest = min(len(subject.source.instructions_in(loop)) for loop in innermost)
    # The target may have peeled some turns off a loop.
    for turns in range(1, min(2 * new_instructions // smallest, _MOST_PEELED) + 1):
        yield Plan(treatments | dict.fromkeys(innermost, Treatment(turns, is_cut=True)))
    # What the first turn has checked is then known in all the others.
    both = [*innermost, *innermost.values()]
    yield Plan(treatments | dict.fromkeys(both, Treatment(1, is_cut=True)))


def bounded_plan(subject: Subject, bound: int, *, unrolls_all: bool) -> Plan:
    """The plan that unrolls every loop up to a bound, or only those in which something changed."""
    loops = [*subject.source_tree.loops, *subject.target_tree.loops]
    # A loop that tests at its top enters its cut once more than it runs its body.
    treatments = dict.fromkeys(loops, Treatment(bound + 1, is_cut=False))
    if not unrolls_all:
        changed = _changed_pairs(subject)
        for old, new in subject.loop_pairs.items():
            if old not in changed:
                treatments[old] = treatments[new] = _CUT
    return Plan(treatments, bound)
