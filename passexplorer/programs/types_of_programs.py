"""What is known of the source's types of a program's functions.

By default a program has only line tables. So the first question has its command compiled once more,
with full debug information. A saved trace's program has no command, so it is never compiled.
"""

import contextlib
import weakref
from collections.abc import Iterator

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.ir import fragments
from passexplorer.ir.module_text import ModuleText
from passexplorer.ir.source_types import SourceDeclaration, SourceTypes
from passexplorer.programs import pasted, sources
from passexplorer.programs.program import Program

# Between the extracts of several modules.
_SEPARATOR = "\n\f\n"
_compiled_types = weakref.WeakKeyDictionary[Program, SourceTypes]()


def _types_from_compiler(program: Program, limits: Limits) -> SourceTypes:
    """Compile a program's source with full debug information, once, and return its types."""
    if program not in _compiled_types:
        assert program.front_end
        compiler = program.front_end.compiler
        compilation = compiler.with_arguments(
            program.front_end.compilation, compiler.full_debug_arguments
        )
        try:
            typed = sources.compile_program(compilation, program.name, limits, program.origin)
        except InputError as problem:
            raise InputError(
                f"A call is checked against the source's types, and {compiler.name} could not "
                f"give them. {problem}"
            ) from None
        _compiled_types[program] = SourceTypes(typed.printed_ir)
    return _compiled_types[program]


def _sources_of_types(program: Program, limits: Limits) -> Iterator[SourceTypes]:
    """Yield each description of a program's types that can be had, the cheapest first."""
    origin = program.origin
    if not program.is_mir:
        yield SourceTypes(program.printed_ir)
    yield from map(SourceTypes, origin.saved_types.split(_SEPARATOR))
    if program.front_end:
        yield _types_from_compiler(program, limits)
    for parent in origin.parents:
        yield from _sources_of_types(parent, limits)


def declaration_of(program: Program, function: str, limits: Limits) -> SourceDeclaration | None:
    """Return how the source declares a function, given its symbol; None if that is not known."""
    declarations = (types.declaration(function) for types in _sources_of_types(program, limits))
    return next(filter(None, declarations), None)


def types_to_save(program: Program, limits: Limits) -> str:
    """Return the text for `Origin.saved_types`, with which calls need no compiler."""
    extracts = []
    # A trace is worth saving even if its compiler is gone.
    with contextlib.suppress(InputError):
        for types in _sources_of_types(program, limits):
            extracts.append(types.extract())
    return _SEPARATOR.join(dict.fromkeys(filter(None, extracts)))


def made_up_types_used_by(program: Program, function: str) -> list[str]:
    """Return the structs that a function or its callees use, and that were pasted undefined."""
    origin = program.origin
    names = [name for parent in origin.parents for name in made_up_types_used_by(parent, function)]
    if any(pasted.MADE_UP_LAYOUT in note for note in origin.notes):
        module = ModuleText(program.printed_ir)
        names += (
            name
            for name, body in module.struct_bodies.items()
            if fragments.looks_made_up(body) and function in module.functions_that_reach({name})
        )
    return list(dict.fromkeys(names))
