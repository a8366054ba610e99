"""Reads the names of passes in an answer."""

import contextlib
import re

from passexplorer.errors import Error
from passexplorer.pipeline import names, registry, syntax

# LLVM lists it as a pass, and it runs most of -Oz.
_PIPELINE_IN_DISGUISE = "scc-oz-module-inliner"


def passes_in(answer: object) -> list[str]:
    """Returns the passes that an answer names, as LLVM spells them, without parameters.

    Adaptors such as `function(...)` do not count. A whole pipeline such as `O2` is rejected.
    """
    items = answer if isinstance(answer, list | tuple) else [answer]
    if not all(isinstance(item, str) for item in items):
        raise Error("Write the names of passes in quotes.")
    known = registry.built_in()
    passes = []
    for typed in syntax.leaves(syntax.parse(",".join(map(str, items)))):
        for resolved in syntax.leaves(syntax.parse(str(names.resolve(typed, known)))):
            is_whole = any(entry.kind == "pipeline" for entry in known.find(resolved.name))
            if is_whole or resolved.base == _PIPELINE_IN_DISGUISE:
                raise Error(f"{typed.name} is a whole pipeline. Name the passes themselves.")
            passes.append(resolved.base)
    return passes


def one_pass(answer: object) -> str:
    """Returns the one pass that an answer names. An answer with more or fewer is rejected."""
    passes = passes_in(answer)
    if len(passes) != 1:
        raise Error(f"Name one pass, not {len(passes)}.")
    return passes[0]


def _letters_of(name: str) -> str:
    """Returns what "loop-rotate", "Loop rotate" and "LoopRotatePass" have in common."""
    return re.sub(r"[-_ ]|(?<=.)pass$", "", name.lower())


def _name_without_parameters(name: str) -> str:
    """Returns a pass's name without its `<parameters>`. In `print<loops>`, they are the name."""
    base = name.partition("<")[0]
    return name if base in ("print", "verify", "require", "invalidate") else base


def names_the_pass(typed: str, name: str, class_name: str = "") -> bool:
    """Returns whether text names this pass: in any case, by its class, or by an older name."""
    name = _name_without_parameters(name)
    if re.fullmatch(r"[^,<>]+(<[^,]*>)?", typed):
        spellings = {_letters_of(name), _letters_of(class_name)} - {""}
        if _letters_of(_name_without_parameters(typed)) in spellings:
            return True
    with contextlib.suppress(Error):
        return one_pass(typed) == name
    return False
