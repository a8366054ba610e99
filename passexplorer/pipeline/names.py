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
    """For each name from an older LLVM or a binding: its fate, and what it is now."""
    with Path(__file__).with_name("old_names.csv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: (row["fate"], row["now"]) for row in csv.DictReader(file)}


def _not_for_ir(name: str, now: str) -> PipelineError:
    known_as = f" ({now} in LLVM 22)" if now and now != name else ""
    return PipelineError(
        f"{name!r}{known_as} is a machine pass. It is part of code generation, so cannot run on "
        "IR. See it with codegen=True, or run it on MIR or on a machine snapshot."
    )


def _modern(name: str) -> str:
    fate, now = _old_names().get(name, ("renamed", name))
    if fate == "removed":
        successor = f"Its nearest successor is {now}." if now else "It has no successor."
        raise PipelineError(f"{name!r} was removed from LLVM. {successor}")
    if fate == "machine":
        raise _not_for_ir(name, now)
    if fate == "implicit":
        raise PipelineError(
            f"{name!r} is not a pass. The old pass manager listed it, and LLVM now provides it "
            "to each pass that asks. Leave it out."
        )
    return f"default<{now}>" if re.fullmatch(r"O[0-3sz]", now) else now


def is_implicit(name: str) -> bool:
    """Whether it is something that the old pass manager listed, and that is no step now."""
    return _old_names().get(name, ("", ""))[0] == "implicit"


def is_pass(name: str) -> bool:
    """Whether it names one, or once did."""
    return name in _old_names() or bool(built_in().find(name))


def for_old_line(name: str, *, prints: bool) -> tuple[list[str], str]:
    """What to run for a pass that an opt line names as a flag, and a note if that is another.

    With `prints`, the line has -analyze, which printed each analysis.
    """
    fate, now = _old_names().get(name, ("renamed", name))
    if fate == "implicit":
        return [], ""
    if fate == "removed":
        successor = now.partition(" or ")[0]
        outcome = f"{successor} ran in its place" if successor else "it was left out"
        return [successor] * bool(successor), f"{name} was removed from LLVM, so {outcome}."
    printer = f"print<{now}>"
    return [printer if prints and built_in().find(printer) else name], ""


def resolve(element: Element, registry: Registry) -> Element:
    """The element as LLVM must be given it. An unknown name is left for LLVM to judge."""
    if element.base == "machine-function":
        return element
    if element.children is not None:
        return Element(element.name, tuple(resolve(c, registry) for c in element.children))
    if not registry.find(element.name):
        element = Element(_modern(element.name))
    entries = registry.find(element.name)
    on_ir = [entry for entry in entries if entry.scope != "machine"]
    if entries and not on_ir:
        raise _not_for_ir(element.name, "")
    if on_ir and not any(entry.is_pass for entry in on_ir):
        return Element(f"require<{element.name}>")
    if element.base == "refprune":
        numba.check_refprune(element)
    # Named alone, instcombine runs once more to check itself, and dies if that changes anything.
    if element.base == "instcombine" and "verify-fixpoint" not in element.name:
        return Element(f"instcombine<{';'.join([*element.parameters, 'no-verify-fixpoint'])}>")
    return element


def resolve_for_mir(element: Element, registry: Registry) -> Element:
    """The element as `llc -run-pass` must be given it."""
    name = element.name
    fate, now = _old_names().get(name, ("renamed", name))
    if fate == "removed":
        _modern(name)
    scopes = {entry.scope for entry in registry.find(now or name)}
    if scopes and "machine" not in scopes:
        raise PipelineError(f"{name!r} runs on IR, and this is MIR. Choose machine passes.")
    if found := machine.spelling(now or name):
        return Element(found)
    if scopes or fate == "machine":
        raise PipelineError(f"LLVM's back end cannot run {name!r} by its name.")
    raise PipelineError(f"LLVM has no machine pass {name!r}.{did_you_mean(name, machine.passes())}")


def alias_analysis(element: Element, registry: Registry) -> str | None:
    """The alias analysis that an element names, if it names one."""
    name = _old_names().get(element.name, ("", element.name))[1]
    return name if any(e.kind == "alias analysis" for e in registry.find(name)) else None


def _called(elements: Iterable[Element], registry: Registry) -> Element | None:
    """The first pass that is written as a call, such as `licm(allowspeculation)`."""
    for each in elements:
        if each.children and each.base not in ADAPTORS and registry.find(each.name):
            return each
        if inner := _called(each.children or (), registry):
            return inner
    return None


def explain(refusal: RefusalError, elements: list[Element], registry: Registry) -> str:
    """LLVM's complaint about a pipeline, with the nearest spellings."""
    word, message = refusal.word, refusal.message.strip().rstrip(".")
    if (called := _called(elements, registry)) and f"'{called.name}'" in message:
        return f"{called.name} holds no passes. Write its parameters as {called.base}<...>."
    if refusal.cause in (Cause.UNKNOWN_TARGET_NAME, Cause.OTHER):
        return f"{message}.{did_you_mean(word, refusal.choices)}"
    if refusal.cause == Cause.UNKNOWN_ALIAS_ANALYSIS:
        known = [entry.name for entry in registry.entries if entry.kind == "alias analysis"]
        return f"{message}.{did_you_mean(word, known)} LLVM has {', '.join(known)}."
    if refusal.cause == Cause.UNKNOWN_PASS and not registry.find(word):
        if word in machine.passes():
            what = "an analysis" if machine.passes()[word][1] else "a pass"
            return (
                f"{word!r} is {what} of the back end's pass manager, so cannot run on IR alone. "
                "See it with codegen=True or, if it is a machine pass, run it on MIR."
            )
        wrapper, _, inner = word.removesuffix(">").partition("<")
        if wrapper in DEFINED and not registry.find(wrapper):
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
        if flags.exists(option := flags.name_of(asked)):
            return f"-{option} is an option, not a pass. Give it as flags=['-{asked}']."
        return f"LLVM has no pass {asked!r}.{nearest} px.passes() lists them."
    for leaf in leaves(elements):
        for entry in registry.find(leaf.name):
            allowed = entry.parameters.split(";")
            blamed = (
                any(word in given for given in leaf.parameters) if word else not leaf.parameters
            )
            if entry.parameters and blamed and (word or entry.kind == "pipeline"):
                nearest = did_you_mean(word, allowed)
                return f"{message}.{nearest} {entry.name} takes <{entry.parameters}>."
    return f"{message}."
