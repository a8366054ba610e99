"""Takes bitcode out of object files, and links several programs into one."""

from collections.abc import Sequence

from passexplorer.engine import file_access, llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.refusals import BadInputError
from passexplorer.errors import InputError
from passexplorer.programs.checking import is_bitcode
from passexplorer.programs.program import (
    Program,
    expression_for,
    inherited_origin,
    without_kernel,
)

IN_ONE_MODULE = (
    "These files were linked into one module before any pass, so a pass can inline and optimise "
    "across them. A build without -flto compiles each file alone and cannot, so its code, and a "
    "fault that shows here, may differ. For one file as your build compiles it, use px.record. "
    "To find why the real program fails, use px.project(command).diagnose()."
)


def bitcode_of(data: bytes, name: str, limits: Limits) -> bytes:
    """Return the bitcode that an object file holds for link-time optimisation."""
    if is_bitcode(data):
        return data
    try:
        bitcode = llvm.bitcode_in(data, limits)
    except BadInputError as problem:
        raise InputError(f"{name} is not an object file that LLVM can read: {problem}.") from None
    if not is_bitcode(bitcode):
        is_from_gcc = b".gnu.lto_" in data
        what = "GCC's form for LTO, which LLVM cannot read" if is_from_gcc else "no bitcode"
        raise InputError(f"{name} holds {what}. Compile it with clang -flto, or load its source.")
    return bitcode


def is_merged(program: Program) -> bool:
    """Whether a program, or one that it was made from, is several files linked into one."""
    return IN_ONE_MODULE in program.origin.notes or any(map(is_merged, program.origin.parents))


def link_programs(parts: Sequence[Program], limits: Limits) -> Program:
    """Link several programs into one, as llvm-link does."""
    if not parts:
        raise InputError("There is nothing to link in an empty list.")
    if len(parts) == 1:
        return parts[0]
    for part in parts:
        if part.is_mir:
            raise InputError(f"{part.name} is machine code, which cannot be linked.")
    origin = inherited_origin(*(part.origin for part in parts))
    with file_access.limited_if_received(origin.received):
        outcome = llvm.link([(part.name, part.llvm_input) for part in parts], limits)
    printed = outcome.output.decode(errors="replace").strip()
    try:
        bitcode = outcome.value("Linking")
    except BadInputError as problem:
        raise InputError(f"{problem}:\n{printed}") from None
    notes = [IN_ONE_MODULE, *(note for part in parts for note in part.origin.notes)]
    if printed:
        notes.append(f"The linker says: {printed}")
    call = f"px.load([{', '.join(map(expression_for, parts))}])"
    name = " + ".join(part.name for part in parts)
    parents = tuple(map(without_kernel, parts))
    return Program(
        bitcode,
        name,
        limits=limits,
        origin=origin._replace(call=call, notes=(*dict.fromkeys(notes),), parents=parents),
    )
