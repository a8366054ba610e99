"""Proves that the target's values and memory refine the source's, by their shape where it can.

Two terms that merge the same things along other branches are told apart case by case, with path
conditions alone. Only the cases in which they then still differ go to the solver.
"""

from passexplorer.validation import terms
from passexplorer.validation.search.conditions import NEVER, Condition
from passexplorer.validation.search.reasoning import Effort, Reasoner, conjuncts
from passexplorer.validation.semantics.contents import kind_of
from passexplorer.validation.semantics.memory import FREES, WORLD_PART, MemoryState
from passexplorer.validation.semantics.refinement import scalar_refines
from passexplorer.validation.semantics.values import Scalar, Scalars
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

_MOST_SPLITS = 400
_MOST_CASES = 12


def _cases(
    reasoner: Reasoner, source: Term, target: Term, where: Condition
) -> dict[tuple[Term, Term], Condition] | None:
    """Split two terms at their `ite`s, and give the condition for each pair that differs.

    It is None if that would take too many splits.
    """
    conditions = reasoner.conditions
    pending = {(source, target): conditions.both(where, reasoner.care)}
    cases: dict[tuple[Term, Term], Condition] = {}
    for _ in range(_MOST_SPLITS):
        if not pending:
            return cases
        pair = max(pending, key=lambda pair: pair[0].id + pair[1].id)
        here = pending.pop(pair)
        if pair[0] is pair[1] or here == NEVER:
            continue
        choices = [term for term in pair if term.op == "ite" and term.sort != BOOL]
        for choice in sorted(choices, key=lambda term: (reasoner.is_shared(term), -term.id)):
            taken = conditions.narrowed(here, choice.args[0])
            ways = taken, conditions.without(here, taken)
            if NEVER in ways or not reasoner.is_shared(choice):
                for arm, way in zip(choice.args[1:], ways, strict=True):
                    narrower = (arm, pair[1]) if choice is pair[0] else (pair[0], arm)
                    pending[narrower] = conditions.either(pending.get(narrower, NEVER), way)
                break
        else:
            cases[pair] = conditions.either(cases.get(pair, NEVER), here)
    return None


def are_plainly_equal(reasoner: Reasoner, source: Term, target: Term, where: Condition) -> bool:
    """Whether two terms come to the very same term in every case."""
    return source is target or _cases(reasoner, source, target, where) == {}


def _scalar_refines(
    reasoner: Reasoner, old: Scalar, new: Scalar, where: Condition, effort: Effort
) -> bool:
    """Prove a refinement, without what the two scalars plainly have in common."""
    if old == new or old.poison is TRUE:
        return True
    for field in ("bits", "undef", "provenance"):
        if are_plainly_equal(reasoner, getattr(old, field), getattr(new, field), where):
            old = old._replace(**{field: getattr(new, field)})
    if old.poison is not new.poison:
        old, new = (
            side._replace(poison=reasoner.conditions.without_settled_parts(side.poison, where))
            for side in (old, new)
        )
    if old.poison is TRUE:
        return True
    not_poison = list(conjuncts(terms.not_(old.poison)))
    given = set(not_poison)
    needed = (part for part in conjuncts(terms.not_(new.poison)) if part not in given)
    new_poison = reasoner.denial(terms.and_(*needed), where)
    # The value and the poison get a query each. That of the value fails sooner, so it goes first.
    is_allowed = scalar_refines(
        reasoner.pair.source, old._replace(poison=FALSE), new._replace(poison=FALSE)
    )
    return all(
        reasoner.is_impossible([claim], where, effort, not_poison)
        for claim in (reasoner.denial(is_allowed, where), new_poison)
    )


def value_refines(
    reasoner: Reasoner, source: Scalars, target: Scalars, where: Condition, effort: Effort
) -> bool:
    """Whether the target's value is proved to be one that the source's allows."""
    if [scalar.bits.sort for scalar in source] != [scalar.bits.sort for scalar in target]:
        return False
    pairs = zip(source, target, strict=True)
    return all(_scalar_refines(reasoner, old, new, where, effort) for old, new in pairs)


def _is_same_write(
    reasoner: Reasoner, source: Term, target: Term, where: Condition, effort: Effort
) -> bool:
    """Whether the last writes to two contents are to the same bytes, and the target's refines."""
    kind = kind_of(source)
    if kind not in ("store", "fill") or kind != kind_of(target):
        return False
    if source.params[2:] != target.params[2:] or source.args[3].value != target.args[3].value:
        return False
    for old, new in zip(source.args[1:4], target.args[1:4], strict=True):
        is_equal = are_plainly_equal(reasoner, old, new, where)
        if not (is_equal or reasoner.holds(terms.equal(old, new), where, Effort.GLANCE)):
            return False
    values = (Scalar(*source.args[4:]),), (Scalar(*target.args[4:]),)
    return value_refines(reasoner, *values, where, effort)


def part_refines(
    reasoner: Reasoner,
    part: str,
    source: MemoryState,
    target: MemoryState,
    where: Condition,
    effort: Effort,
) -> bool:
    """Whether one part of the target's memory is proved to refine the source's."""

    queries_left = iter(range(_MOST_CASES if effort is Effort.NEEDED else 3))

    def is_proved_outright(old: Term, new: Term, here: Condition) -> bool:
        memories = source.with_parts({part: old}), target.with_parts({part: new})
        return next(queries_left, None) is not None and reasoner.holds(
            reasoner.pair.part_refines(part, *memories), here, effort
        )

    def is_proved(old: Term, new: Term, here: Condition) -> bool:
        cases = _cases(reasoner, old, new, here)
        if cases is None or len(cases) > _MOST_CASES:
            return is_proved_outright(old, new, here)
        return all(is_case_proved(*pair, within, here) for pair, within in cases.items())

    def is_case_proved(old: Term, new: Term, here: Condition, around: Condition) -> bool:
        if here != around and reasoner.is_unreachable(here, Effort.GLANCE, around):
            return True
        is_contents = part not in (WORLD_PART, FREES)
        is_alike = is_contents and _is_same_write(reasoner, old, new, here, effort)
        if is_alike and is_proved(old.args[0], new.args[0], here):
            return True
        if is_proved_outright(old, new, here):
            return True
        return here != around and reasoner.is_unreachable(here, effort, around)

    if source[part] is target[part]:
        return True
    return is_proved(source[part], target[part], reasoner.conditions.both(where, reasoner.care))
