"""What must be the same on both sides, because the model gives it no meaning.

The lists here are of the exceptions. An attribute that none of them names is part of the identity
of its function or its call, so a step that adds it, drops it or changes it is not proved.
"""

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import Attributes, InstructionModel
from passexplorer.validation.semantics.attributes import FUNCTION_PROMISES, LOOSE_MATH, PASSING

# These promise nothing. They guide passes or the back end.
_HINTS = frozenset(
    (
        *("alwaysinline", "inlinehint", "noinline", "cold", "hot", "minsize", "optsize", "optnone"),
        *("optdebug", "uwtable", "ssp", "sspreq", "sspstrong", "nomerge", "!dbg", "!prof"),
        *("!annotation", "!section_prefix", "!PGOFuncName", "!guid", '"min-legal-vector-width"'),
        *('"stack-protector-buffer-size"', '"stack-probe-size"', '"frame-pointer"'),
    )
)
# Terms check these, or `kept_promises.py` does, or they are among the promises of a call.
_MODELLED = FUNCTION_PROMISES | {"memory", "nounwind", "willreturn", "noreturn"}
_MODELLED_OF_CALLS = _MODELLED | {"builtin", "nobuiltin"}
# The personality is part of the identity of each invoke.
_MODELLED_OF_FUNCTIONS = _MODELLED | {"null_pointer_is_valid", "personality"}
# These only allow more. A function may lose one, or have it as "false", but may not gain one.
_LICENCES = frozenset(
    (
        *LOOSE_MATH,
        *('"less-precise-fpmad"', '"approx-func-fp-math"', '"profile-sample-accurate"'),
        *("unnamed_addr", "local_unnamed_addr"),
    )
)
# These only forbid. A function may gain one, as it does from an inlined callee, but not lose one.
_RESTRICTIONS = frozenset(
    (
        *("nobuiltin", "noduplicate", "noimplicitfloat", "speculative_load_hardening"),
        *('"no-jump-tables"', '"probe-stack"'),
    )
)


def _without_meaning(attributes: Attributes, modelled: frozenset[str]) -> dict[str, str]:
    """Returns the attributes that are neither modelled nor hints."""
    return {
        name: argument
        for name, argument in attributes.items()
        if name not in modelled and name not in _HINTS and not name.startswith('"no-builtin')
    }


def _identity_of_function(function: FunctionModel) -> dict[str, str]:
    """Returns a function's attributes that have no meaning, with its metadata spelled out."""
    attributes = _without_meaning(function.signature.attributes, _MODELLED_OF_FUNCTIONS)
    return {name: function.module.spelled_out(argument) for name, argument in attributes.items()}


def changed_attributes(source: FunctionModel, target: FunctionModel) -> set[str]:
    """Returns the names of the attributes that differ between two functions, and may not."""
    before, after = _identity_of_function(source), _identity_of_function(target)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    changed -= _RESTRICTIONS - before.keys()
    return changed - {name for name in _LICENCES if after.get(name, '"false"') == '"false"'}


def identity_of_call(caller: FunctionModel, instruction: InstructionModel) -> list[str]:
    """Returns what a call has that is not modelled, in words that a message can show."""
    call = instruction.call
    assert call
    attributes = _without_meaning(call.attributes, _MODELLED_OF_CALLS)
    words = sorted(
        f"`{name} {argument}`".replace(" `", "`") for name, argument in attributes.items()
    )
    callee = caller.module.signature(instruction.callee_name)
    if callee and callee.convention != call.convention:
        words.append(f"another convention than its callee's `{callee.convention or 'ccc'}`")
    return words


def odd_passing(caller: FunctionModel, instruction: InstructionModel) -> list[str]:
    """Returns the attributes by which a direct call passes a value otherwise than is declared."""
    call, callee = instruction.call, caller.module.signature(instruction.callee_name)
    assert call
    if not callee:
        return []
    of_call = (call.result_attributes, *call.argument_attributes)
    declared = (callee.result_attributes, *(item.attributes for item in callee.parameters))
    return [
        f"`{name}`"
        for attributes, expected in zip(of_call, declared, strict=False)
        for name, argument in attributes.items()
        if (name in PASSING or name[0] == '"') and expected.get(name) != argument
    ]
