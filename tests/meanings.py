"""Ways to ask the semantics what a function gives, for the tests of it."""

from passexplorer.ir.model.module import ModuleModel
from passexplorer.validation import terms
from passexplorer.validation.confirming.confirm import Confirmer
from passexplorer.validation.confirming.inputs import SeededInputs
from passexplorer.validation.semantics.execution import branch, execute
from passexplorer.validation.semantics.pair import FunctionPair
from passexplorer.validation.semantics.values import Scalar

POISON, UNDEFINED = "poison", "undefined"


def _execute(pair, values):
    function = pair.source.function
    state = pair.entry_state(pair.source)
    for parameter, value in zip(function.signature.parameters, values, strict=True):
        state.values[parameter.name] = (value,)
    for instruction in function.entry.instructions:
        execute(instruction, state)
    return branch(function.entry.terminator, state).returned, state.ub


class Formula:
    """A function of one block, whose parameters are scalars."""

    def __init__(self, text):
        function = ModuleModel(text).function("@f")
        self.pair = FunctionPair(function, function)
        self.widths = [parameter.type.bits for parameter in function.signature.parameters]
        self.unknowns = [
            Scalar(terms.variable(f"x{at}", width), terms.variable(f"poison{at}", terms.BOOL))
            for at, width in enumerate(self.widths)
        ]
        (self.result,), self.ub = _execute(self.pair, self.unknowns)

    def scalars(self, arguments):
        """Returns numbers, or POISON, as constant scalars."""
        return [
            Scalar(
                terms.constant(0 if value == POISON else value, width), terms.truth(value == POISON)
            )
            for value, width in zip(arguments, self.widths, strict=True)
        ]

    def folded(self, arguments):
        """Returns the outcome of executing it on constants. Each choice is zero."""
        (result,), ub = _execute(self.pair, self.scalars(arguments))
        return _outcome(result, ub, {})

    def evaluated(self, arguments):
        """Returns the outcome that the term for unknown arguments has at these."""
        assignment = {}
        for unknown, scalar in zip(self.unknowns, self.scalars(arguments), strict=True):
            assignment |= {unknown.bits: scalar.bits.value, unknown.poison: scalar.poison.value}
        return _outcome(self.result, self.ub, assignment)


def _outcome(result, ub, assignment):
    known = {}

    def value(term):
        return terms.evaluate(term, lambda variable: assignment.get(variable, 0), known)

    if value(ub):
        return UNDEFINED
    return POISON if value(result.poison) else value(result.bits)


def run(text, name, arguments):
    """Runs a whole function on numbers, making every choice as a target does."""
    function = ModuleModel(text).function(name)
    inputs = SeededInputs(arguments=dict(enumerate(arguments)))
    return Confirmer(function, function).runs(inputs)[1]
