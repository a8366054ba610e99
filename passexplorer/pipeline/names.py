"""Turns the names that people use into those that LLVM 22 takes."""

import csv
import functools
import re
from collections.abc import Iterable
from pathlib import Path

from passexplorer.engine.refusals import RefusalError
from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.pipeline import flags, machine, numba
from passexplorer.pipeline.nesting import ADAPTORS
from passexplorer.pipeline.python_passes import DEFINED
from passexplorer.pipeline.registry import Registry, built_in
from passexplorer.pipeline.syntax import Element, leaves
from passexplorer.store.schema import Cause


@functools.cache
def _old_names() -> dict[str, tuple[str, str]]:
    """Returns (fate, current name) for each pass name of an older LLVM or a binding.

    The fate is "renamed", "removed", "machine" or "implicit".
    """
    with Path(__file__).with_name("old_names.csv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: (row["fate"], row["now"]) for row in csv.DictReader(file)}


def _machine_pass_error(name: str, current_name: str) -> PipelineError:
    """Returns the error for a machine pass that was asked to run on IR."""
    known_as = f" ({current_name} in LLVM 22)" if current_name and current_name != name else ""
    return PipelineError(
        f"{name!r}{known_as} is a machine pass. It is part of code generation, so cannot run on "
        "IR. See it with codegen=True, or run it on MIR or on a machine snapshot."
    )


def _current_name(name: str) -> str:
    """Returns LLVM 22's name for a pass, or raises `PipelineError` if it is no IR pass now."""
    fate, current_name = _old_names().get(name, ("renamed", name))
    if fate == "removed":
        successor = (
            f"Its nearest successor is {current_name}." if current_name else "It has no successor."
        )
        raise PipelineError(f"{name!r} was removed from LLVM. {successor}")
    if fate == "machine":
        raise _machine_pass_error(name, current_name)
    if fate == "implicit":
        raise PipelineError(
            f"{name!r} is not a pass. The old pass manager listed it, and LLVM now provides it "
            "to each pass that asks. Leave it out."
        )
    return f"default<{current_name}>" if re.fullmatch(r"O[0-3sz]", current_name) else current_name


def is_implicit(name: str) -> bool:
    """Returns whether the old pass manager listed this name, which is no longer a step."""
    return _old_names().get(name, ("", ""))[0] == "implicit"


def is_pass(name: str) -> bool:
    """Returns whether a name is that of a pass, in this LLVM or an older one."""
    return name in _old_names() or bool(built_in().find(name))


def for_old_line(name: str, *, prints: bool) -> tuple[list[str], str]:
    """Returns the passes to run for an old opt flag such as -mem2reg, and a note or "".

    The note says that the pass was removed. `prints` means that the line has -analyze, which
    printed each analysis.
    """
    fate, current_name = _old_names().get(name, ("renamed", name))
    if fate == "implicit":
        return [], ""
    if fate == "removed":
        successor = current_name.partition(" or ")[0]
        outcome = f"{successor} ran in its place" if successor else "it was left out"
        passes = [successor] if successor else []
        return passes, f"{name} was removed from LLVM, so {outcome}."
    printer = f"print<{current_name}>"
    return [printer if prints and built_in().find(printer) else name], ""


def resolve(element: Element, registry: Registry) -> Element:
    """Returns an element, and all inside it, spelled as LLVM must be given it.

    Old names are updated, and an analysis becomes `require<...>`. An unknown name is left for LLVM
    to judge.
    """
    if element.base == "machine-function":
        return element
    if element.children is not None:
        return Element(element.name, tuple(resolve(child, registry) for child in element.children))
    if not registry.find(element.name):
        element = Element(_current_name(element.name))
    entries = registry.find(element.name)
    on_ir = [entry for entry in entries if entry.scope != "machine"]
    if entries and not on_ir:
        raise _machine_pass_error(element.name, "")
    if on_ir and not any(entry.is_pass for entry in on_ir):
        return Element(f"require<{element.name}>")
    if element.base == "refprune":
        numba.check_refprune(element)
    # Named alone, instcombine runs once more to check itself, and dies if that changes anything.
    if element.base == "instcombine" and "verify-fixpoint" not in element.name:
        return Element(f"instcombine<{';'.join([*element.parameters, 'no-verify-fixpoint'])}>")
    return element


def resolve_for_mir(element: Element, registry: Registry) -> Element:
    """Returns a machine pass spelled as `llc -run-pass` must be given it, or raises an error."""
    name = element.name
    fate, current_name = _old_names().get(name, ("renamed", name))
    if fate == "removed":
        # This raises the error that names its successor.
        _current_name(name)
    scopes = {entry.scope for entry in registry.find(current_name or name)}
    if scopes and "machine" not in scopes:
        raise PipelineError(f"{name!r} runs on IR, and this is MIR. Choose machine passes.")
    if backend_name := machine.spelling(current_name or name):
        return Element(backend_name)
    if scopes or fate == "machine":
        raise PipelineError(f"LLVM's back end cannot run {name!r} by its name.")
    raise PipelineError(f"LLVM has no machine pass {name!r}.{did_you_mean(name, machine.passes())}")


def alias_analysis(element: Element, registry: Registry) -> str | None:
    """Returns the name of the alias analysis that an element names, or None."""
    name = _old_names().get(element.name, ("", element.name))[1]
    return name if any(entry.kind == "alias analysis" for entry in registry.find(name)) else None


def _pass_written_as_call(elements: Iterable[Element], registry: Registry) -> Element | None:
    """Returns the first pass with parameters in parentheses, as in `licm(allowspeculation)`."""
    for element in elements:
        if element.children and element.base not in ADAPTORS and registry.find(element.name):
            return element
        if inner := _pass_written_as_call(element.children or (), registry):
            return inner
    return None


def _explain_unknown_pass(word: str, registry: Registry) -> str:
    """Returns the message for a word of a pipeline that names no pass that runs on IR."""
    if word in machine.passes():
        what = "an analysis" if machine.passes()[word][1] else "a pass"
        return (
            f"{word!r} is {what} of the back end's pass manager, so cannot run on IR alone. "
            "See it with codegen=True or, if it is a machine pass, run it on MIR."
        )
    wrapper, _, inner = word.removesuffix(">").partition("<")
    if wrapper in DEFINED.values() and not registry.find(wrapper):
        return f"{wrapper} is a Python pass. Put it in a list, or add plugins=[{wrapper}]."
    if wrapper in ("require", "invalidate"):
        analyses = (entry.name for entry in registry.entries if not entry.is_pass)
        return f"LLVM has no analysis {inner!r}.{did_you_mean(inner, analyses)}"
    if inner and wrapper not in ("print", "verify") and registry.find(wrapper):
        return f"{wrapper!r} takes no parameters, but was given {inner!r}."
    asked = word if wrapper in ("print", "verify") else wrapper
    names = [entry.name for entry in registry.entries if entry.scope != "machine"]
    nearest = did_you_mean(asked.lower(), _old_names()) if asked.startswith("add_") else ""
    nearest = nearest or did_you_mean(asked.lower(), [*names, *ADAPTORS])
    option = flags.name_of(asked)
    if flags.exists(option):
        return f"-{option} is an option, not a pass. Give it as flags=['-{asked}']."
    return f"LLVM has no pass {asked!r}.{nearest} px.passes() lists them."


def explain(refusal: RefusalError, elements: list[Element], registry: Registry) -> str:
    """Returns the message for a pipeline that LLVM refused, with the nearest spellings."""
    word = refusal.word
    message = refusal.message.strip().rstrip(".")
    called = _pass_written_as_call(elements, registry)
    if called and f"'{called.name}'" in message:
        return f"{called.name} holds no passes. Write its parameters as {called.base}<...>."
    if refusal.cause in (Cause.UNKNOWN_TARGET_NAME, Cause.OTHER):
        return f"{message}.{did_you_mean(word, refusal.choices)}"
    if refusal.cause == Cause.UNKNOWN_ALIAS_ANALYSIS:
        known = [entry.name for entry in registry.entries if entry.kind == "alias analysis"]
        return f"{message}.{did_you_mean(word, known)} LLVM has {', '.join(known)}."
    if refusal.cause == Cause.UNKNOWN_PASS and not registry.find(word):
        return _explain_unknown_pass(word, registry)
    for leaf in leaves(elements):
        for entry in registry.find(leaf.name):
            allowed = entry.parameters.split(";")
            if word:
                is_at_fault = any(word in parameter for parameter in leaf.parameters)
            else:
                is_at_fault = entry.kind == "pipeline" and not leaf.parameters
            if entry.parameters and is_at_fault:
                nearest = did_you_mean(word, allowed)
                return f"{message}.{nearest} {entry.name} takes <{entry.parameters}>."
    return f"{message}."
