"""The values of constant operands."""

import dataclasses

from passexplorer.ir.model.parts import Expression, Form
from passexplorer.validation import terms
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.execution import compute
from passexplorer.validation.semantics.memory import MemoryState
from passexplorer.validation.semantics.objects import exposed_object
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import (
    NotModelledError,
    Scalar,
    Scalars,
    leaves_of,
    poison_of,
    undef_of,
)


def constant_value(context: FunctionContext, constant: Expression) -> Scalars:
    """Returns the value of an operand that is not an argument or an instruction."""
    leaves = leaves_of(constant.type)
    if constant.form is Form.NUMBER:
        return (Scalar(terms.constant(constant.number, constant.type.bits)),)
    if constant.form is Form.GLOBAL:
        return (context.shared.globals[constant.text].pointer,)
    if constant.form is Form.POISON:
        return tuple(poison_of(leaf.bits) for leaf in leaves)
    if constant.form is Form.UNDEF:
        return tuple(undef_of(leaf.bits) for leaf in leaves)
    if constant.form is Form.ZERO:
        zeros = [Scalar(terms.constant(0, leaf.bits)) for leaf in leaves]
        for index, leaf in enumerate(leaves):
            if leaf.kind == "ptr" and context.shared.null_is_valid:
                provenance = exposed_object(zeros[index].bits, context.environment, True)
                zeros[index] = zeros[index]._replace(provenance=provenance)
        return tuple(zeros)
    if constant.form is Form.AGGREGATE:
        return tuple(scalar for member in constant.members for scalar in context.constant(member))
    if operation := constant.operation:
        # `inrange` only adds undefined behaviour, which the target may keep from the source.
        if "inrange" in operation.flags and context.shared.source_mentions(constant.text):
            context.environment.approximate("`inrange` is not modelled")
            operation = dataclasses.replace(operation, flags=operation.flags - {"inrange"})
        return compute(operation, ExecutionState(context, MemoryState({}), terms.variable))
    raise NotModelledError(f"The constant `{constant.text}` is not modelled.")
