"""Which ways of treating the loops are worth an attempt, and in which order."""

import statistics
from collections import Counter
from collections.abc import Iterator

from passexplorer.ir.model.parts import Form
from passexplorer.validation.search.attempt import LoopPlan
from passexplorer.validation.search.loops import Cycle, LoopTree
from passexplorer.validation.search.paired_functions import PairedFunctions
from passexplorer.validation.search.promotion import sunk_stores
from passexplorer.validation.search.walking import Treatment
from passexplorer.validation.semantics.forgetting import written_parts
from passexplorer.validation.semantics.memory import WORLD_PART

_CUT = Treatment(unrolled=0, is_cut=True)
_MOST_UNROLLED = 32
_MOST_PEELED = 3
# An unrolled loop needs no copies of these.
_LOOP_CONTROL_OPCODES = frozenset(("phi", "br", "icmp"))


def _changed_pairs(functions: PairedFunctions) -> dict[Cycle, Cycle]:
    """The paired loops whose instructions differ."""
    pairs = functions.loop_pairs.items()
    return {old: new for old, new in pairs if not functions.partners.is_untouched(old, new)}


def _can_be_skipped(functions: PairedFunctions, loop: Cycle) -> bool:
    """Whether a loop of the source is sure to end, and nobody outside can see it run."""
    parts = (
        written_parts(functions.pair.source, instruction)
        for instruction in functions.source.instructions_in(loop)
    )
    return functions.source.must_progress(loop) and not any(WORLD_PART in part for part in parts)


def _gained_loops(functions: PairedFunctions) -> list[Cycle]:
    """The target's loops that stand for none of the source's."""
    return [
        loop for loop in functions.target_tree.loops if loop not in functions.loop_pairs.values()
    ]


def _has_constant_exit(functions: PairedFunctions, loop: Cycle) -> bool:
    """Whether a loop of the target has a branch on `true` or `false`."""
    branches = (functions.target.blocks[block].terminator for block in loop.blocks)
    return any(branch.operands and branch.operands[0].form is Form.NUMBER for branch in branches)


def _copies_in(functions: PairedFunctions, old: Cycle, new: Cycle) -> int:
    """How many times over a target's innermost loop seems to hold the body of the source's."""
    before, after = (
        Counter(instruction.opcode for instruction in body.instructions_in(loop))
        for body, loop in ((functions.source, old), (functions.target, new))
    )
    ratios = [
        after[opcode] // count
        for opcode, count in before.items()
        if opcode not in _LOOP_CONTROL_OPCODES
    ]
    if old.inner or new.inner or not ratios:
        return 1
    return max(statistics.median_low(ratios), 1)


def wide_loops(functions: PairedFunctions) -> list[Cycle]:
    """The target's vectorised or unrolled loops, if it also has a loop for the remaining turns."""
    gained = _gained_loops(functions)
    if not gained or not 0 < len(functions.loop_pairs) == len(functions.source_tree.loops):
        return []
    pairs = _changed_pairs(functions).items()
    return [new for old, new in pairs if _copies_in(functions, old, new) > 1] or gained


def plans_for_proof(functions: PairedFunctions) -> Iterator[LoopPlan]:
    """Yield the plans by which all executions would be covered."""
    paired = {*functions.loop_pairs, *functions.loop_pairs.values()}
    lost = [loop for loop in functions.source_tree.loops if loop not in paired]
    if _gained_loops(functions):
        # Such a loop does several turns of the source's at once, which no link can say.
        return
    new_instruction_count = len(functions.target.keys) - len(functions.partners.twins)
    treatments = dict.fromkeys(paired, _CUT)
    for loop in lost:
        copies = 3 * new_instruction_count // len(functions.source.instructions_in(loop))
        treatments[loop] = Treatment(min(2 + copies, _MOST_UNROLLED), is_cut=False)
    changed = _changed_pairs(functions)
    sides = functions.source, functions.target, functions.partners
    promoted = [loop for pair in changed.items() if sunk_stores(*sides, *pair) for loop in pair]
    # After one turn, the source's memory has what the target keeps in a register.
    promoting = LoopPlan(treatments | dict.fromkeys(promoted, Treatment(1, is_cut=True)))
    new_stores = [
        instruction
        for instruction in functions.target.keys.keys() - functions.partners.twins.values()
        if instruction.opcode == "store"
    ]
    if promoted and new_stores:
        yield promoting
    for old, new in changed.items():
        # The target leaves in its first turn a loop that has no effect.
        if not old.inner and _has_constant_exit(functions, new) and _can_be_skipped(functions, old):
            yield LoopPlan(treatments | {new: Treatment(2, is_cut=False)})
            break
    strides = {old: _copies_in(functions, old, new) for old, new in changed.items()}
    unrolled = {old: _CUT._replace(stride=stride) for old, stride in strides.items() if stride > 1}
    if unrolled:
        yield LoopPlan(treatments | unrolled)
    yield LoopPlan(treatments)
    if lost and all(_can_be_skipped(functions, loop) for loop in lost):
        yield LoopPlan(treatments | dict.fromkeys(lost, _CUT))
    yield LoopPlan(treatments, keeps_poison=True)
    innermost = {old: new for old, new in changed.items() if not old.inner}
    if not innermost:
        return
    smallest = min(len(functions.source.instructions_in(loop)) for loop in innermost)
    # The target may have peeled some turns off a loop.
    for turns in range(1, min(2 * new_instruction_count // smallest, _MOST_PEELED) + 1):
        yield LoopPlan(treatments | dict.fromkeys(innermost, Treatment(turns, is_cut=True)))
    # What the first turn has checked is then known in all the others.
    both = [*innermost, *innermost.values()]
    yield LoopPlan(treatments | dict.fromkeys(both, Treatment(1, is_cut=True)))


def _tests_at_its_top(tree: LoopTree, loop: Cycle) -> bool:
    """Whether a loop tests at its cut, so that the cut runs once more than the body does."""
    successors = tree.successors[loop.cut]
    return loop.cut not in successors and not loop.blocks.issuperset(successors)


def bounded_plan(functions: PairedFunctions, bound: int, *, unrolls_all: bool) -> LoopPlan:
    """The plan that unrolls every loop up to a bound, or only those in which something changed."""
    treatments = {
        loop: Treatment(bound + _tests_at_its_top(tree, loop), is_cut=False, is_bounded=True)
        for tree in (functions.source_tree, functions.target_tree)
        for loop in tree.loops
    }
    changed = _changed_pairs(functions)
    for old, new in functions.loop_pairs.items():
        if not unrolls_all and old not in changed:
            treatments[old] = treatments[new] = _CUT
            continue
        # Only the source is bounded, so a target that goes on where the source ends is noticed.
        spare_turns = int(treatments[new].unrolled > treatments[old].unrolled)
        treatments[old] = max(treatments[old], treatments[new])
        treatments[new] = Treatment(treatments[old].unrolled + spare_turns, is_cut=False)
    # A turn of such a loop does several of the source's, so the source's bound limits it.
    treatments |= dict.fromkeys(wide_loops(functions), Treatment(bound // 4, is_cut=False))
    return LoopPlan(treatments)
