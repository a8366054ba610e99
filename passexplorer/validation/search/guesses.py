"""The kinds of guess at how a value of the source follows from the target's state at a cut."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.invariants import counted_from
from passexplorer.validation.search.reasoning import Effort
from passexplorer.validation.search.target_walk import Cut
from passexplorer.validation.search.walking import Arrival
from passexplorer.validation.semantics.values import Scalars

# Gives a value from the target's state at a cut, or None if it cannot be worked out there.
Formula = Callable[[Arrival], Scalars | None]


class Guess(NamedTuple):
    """What a carried value may be. `label` is the same whenever the same guess is made."""

    label: Hashable
    formula: Formula
    effort: Effort = Effort.GUESS


def same_as(name: str, effort: Effort = Effort.GUESS) -> Guess:
    """The guess that a value is one that the target carries."""
    return Guess(name, lambda state: state.values[name], effort)


def unchanging(label: str, value: Scalars) -> Guess:
    """The guess that a value is the same in every turn."""
    return Guess(label, lambda _: value)


def same_in_other_width(name: str, width: int, is_signed: bool | None, is_narrowed: bool) -> Guess:
    """The guess that the target carries the same number in another width.

    If the source's is the narrower, it is poison where the number does not fit. With None for
    `is_signed`, the number fits only if it is not negative.
    """

    def formula(state: Arrival) -> Scalars:
        (scalar,) = state.values[name]
        bits = terms.resize(scalar.bits, width, bool(is_signed))
        poison = scalar.poison
        if is_narrowed:
            for signed in (True, False) if is_signed is None else (is_signed,):
                restored = terms.resize(bits, scalar.bits.sort, signed)
                poison = terms.or_(poison, terms.differs(restored, scalar.bits))
        return (scalar._replace(bits=bits, poison=poison),)

    return Guess((name, is_signed), formula)


def _written_step(function: FunctionModel, phi: InstructionModel) -> int | None:
    """The constant that is added to a phi for its next turn, if the text plainly has one."""
    for operand in phi.operands if phi.opcode == "phi" else ():
        following = function.definitions.get(operand.text)
        if not following or len(following.operands) != 2:
            continue
        base, amount = following.operands
        if base.text == phi.name and amount.form is Form.NUMBER:
            step = terms.signed(amount.number % (1 << amount.type.bits), amount.type.bits)
            if following.opcode == "add":
                return step
            if following.opcode == "getelementptr":
                return step * following.element_type.size
    return None


def counter_guesses(
    function: FunctionModel, phi: InstructionModel, start: Scalars, cut: Cut
) -> Iterator[Guess]:
    """Yield the guesses that a counter which the target lacks keeps pace with one that it has."""
    for counter in cut.carried if len(start) == 1 else ():
        if bits := counted_from(cut, start[0].bits, _written_step(function, phi), counter.name):

            def formula(state: Arrival, bits: Callable[[Arrival], terms.Term] = bits) -> Scalars:
                return (start[0]._replace(bits=bits(state)),)

            yield Guess(("counted", counter.name), formula)
