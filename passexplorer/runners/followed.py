"""Works out which functions a run follows, from the names in the user's `functions`.

Passes on other functions still run, but are not steps. See native/record/FollowedFunctions.h.
"""

import dataclasses
import re

from passexplorer.analysis.symbols import in_words, symbols_named
from passexplorer.errors import InputError, PipelineError
from passexplorer.ir.defined_functions import defined_functions
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import sources
from passexplorer.programs.program import Program
from passexplorer.support.markup import list_briefly


def with_functions(program: Program, settings: Settings) -> Program:
    """Return the program, or its codegen unit that has the functions to follow, if that differs."""
    front_end = program.front_end
    if not (settings.functions and front_end and front_end.symbols_elsewhere):
        return program
    if front_end.is_edited:
        return program
    defined = defined_functions(program.ir, is_mir=False)
    symbols = symbols_named(settings.functions, [*defined, *front_end.symbols_elsewhere])
    if set(symbols) <= set(defined):
        return program
    compilation = front_end.compiler.about_functions(front_end.compilation, symbols)
    return sources.compile_program(compilation, program.name, settings.limits, program.origin)


def with_symbols_resolved(plan: Plan, program: Program) -> Plan:
    """Return a plan whose `functions` are symbols of a program, and no longer source names."""
    if plan.in_python:
        raise PipelineError(
            "A Python pass reads every function from the recording, and with functions=[...] "
            "that holds only some. Leave functions out."
        )
    defined = defined_functions(program.ir, is_mir=program.is_mir)
    symbols = symbols_named(plan.settings.functions, defined)
    for symbol in symbols:
        if re.fullmatch(r'\d+|"\d+"', symbol):
            raise InputError(f"functions follows a function by name, and @{symbol} has a number.")
    settings = plan.settings.replace(functions=tuple(dict.fromkeys(symbols)))
    return dataclasses.replace(plan, settings=settings)


def note_on_following(plan: Plan) -> str:
    """Return the hint that says what a trace of only some functions leaves out."""
    return (
        f"This trace follows only {in_words(list_briefly(plan.settings.functions))}. The "
        "passes ran on every function, but the others have no steps, and are shown as "
        "declarations. trace.final.module has them whole."
    )
