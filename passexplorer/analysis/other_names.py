"""Says what a name that begins with % stands for, if that is not a value."""

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.provenance import has_argument, has_instruction
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind

# By what comes before the first dot. In the IR, a value may have any of these names.
_MEANINGS_IN_MACHINE_CODE = {
    "%stack": "a slot in the function's stack frame",
    "%fixed-stack": "a slot at a fixed place on the stack, such as an argument's",
    "%const": "an entry of the function's constant pool",
    "%jump-table": "one of the function's jump tables",
    "%subreg": "the name of a part of a register",
    "%ir": "a value of the IR that this machine code was made from",
}


def meaning_of_non_value(run: Recording, function: str, spelling: str, version: int) -> str:
    """Return what a name in a function is, such as "a named type"; or "" if it may be a value."""
    module = ModuleState(run, version)
    state = module.definitions.get(function)
    prefix, dot, _ = spelling.partition(".")
    if state and state.kind == Kind.MACHINE and dot and prefix in _MEANINGS_IN_MACHINE_CODE:
        return _MEANINGS_IN_MACHINE_CODE[prefix]
    body = module.struct_bodies.get(spelling)
    if body is None or has_instruction(run, function, spelling, version):
        return ""
    # Unnamed types are numbered from 0, as unnamed arguments are.
    if spelling[1:].isdigit() and has_argument(run, function, spelling):
        return ""
    return f"a named type: {body}"
