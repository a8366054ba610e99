"""LLVM's own command-line options."""

import functools
import os
import re
import shlex
from collections.abc import Sequence

import pandas as pd

from passexplorer.engine import llvm
from passexplorer.engine.refusals import RefusalError
from passexplorer.errors import PipelineError, did_you_mean, is_text
from passexplorer.pipeline import tool_options
from passexplorer.store.schema import Cause
from passexplorer.support.frames import frame

# The options that cannot be flags, each with the reason that the error gives.
_REFUSED = {
    **{f"O{n}": f'is not a flag here. Use the pipeline "default<O{n}>"' for n in "0123sz"},
    **dict.fromkeys(("passes", "p", "run-pass"), "is not a flag here. Use the pipeline argument"),
    **dict.fromkeys(
        tool_options.OUTPUT_FORMS,
        "chooses the form of an output, and a run writes none. Use trace.final.module, or "
        "codegen=True and trace.assembly",
    ),
    **{name: f"is not supported. {advice}" for name, advice in tool_options.NOT_SUPPORTED.items()},
    **tool_options.WITHOUT_EFFECT,
}
# Of the options that stand for a compiler's command, those that only the back end reads.
FOR_THE_BACK_END = (
    *("relocation-model", "function-sections", "data-sections"),
    *("emulated-tls", "addrsig", "target-abi"),
)
# What these choose is written in the IR that a tool prints.
_OF_THE_TARGET = ("mtriple", "march", "mcpu", "mattr")
_PRINTED_VALUE = re.compile(r"^ +--?(\S+?) *= (.*?) *\(default: .*\)$", re.MULTILINE)
# An option that names no program, library or file, and whose value is no path.
_HARMLESS_OPTION = re.compile(
    r"--?(?!load\b|[\w-]*(exec-|plugin|-path|-dir|-file|channel))[\w-]+(=[\w.,+-]*)?"
)


@functools.cache
def _options() -> dict[str, tuple[str, bool]]:
    """Returns each LLVM option's help text, and whether it needs a value, by name."""
    return {name: (text, needs_value) for name, text, needs_value in sorted(llvm.options())}


@functools.cache
def _defaults() -> dict[str, str]:
    """Returns the default of each LLVM option whose value LLVM can print, by name."""
    return dict(_PRINTED_VALUE.findall(llvm.option_values()))


def exists(name: str) -> bool:
    """Returns whether our LLVM has an option of this name."""
    return name in _options()


def is_known(flag: str) -> bool:
    """Returns whether our LLVM has the option that a flag, such as "-x=1", sets."""
    return exists(name_of(flag))


def takes_value(name: str) -> bool:
    """Returns whether an option of our LLVM takes the next word as its value, if it has no =."""
    return exists(name) and _options()[name][1]


def is_of_a_tool(name: str) -> bool:
    """Returns whether opt or llc has an option of this name. Levels such as -O2 do not count."""
    tables = (_REFUSED, tool_options.AS_SETTINGS, tool_options.AS_KNOBS)
    return not re.fullmatch("O.", name) and (exists(name) or any(name in table for table in tables))


def options() -> pd.DataFrame:
    """Returns a table of the LLVM options that `run` takes as `flags`: `name`, `default`, `help`.

    A switch's default is "0" or "1". The default is missing where LLVM cannot print it.
    """
    rows = (
        (name, _defaults().get(name), " ".join(text.split()))
        for name, (text, _) in _options().items()
        if name not in _REFUSED
    )
    return frame(rows, {"name": str, "default": str, "help": str})


def tidy(flags: Sequence[str]) -> list[str]:
    """Returns flags as words of the form `-name` or `-name=value`, given a list or one string.

    Raises `PipelineError` for an option that cannot be a flag of a run.
    """
    try:
        words = shlex.split(flags) if isinstance(flags, str) else list(flags)
    except (TypeError, ValueError) as problem:
        raise PipelineError(f"flags must be a list of options: {problem}.") from None
    tidied: list[str] = []
    for word in words:
        if not is_text(word):
            raise PipelineError(f"A flag is text such as '-unroll-threshold=0', not {word!r}.")
        # An option and its value may be two words, or be split by a space in one.
        word = re.sub(r"^(-[-\w]+)(\s*=\s*|\s+)", r"\1=", word.strip())
        if word.startswith("-") and not word[1:].isdigit():
            tidied.append(word)
        elif tidied and "=" not in tidied[-1] and "=" not in word:
            tidied[-1] += f"={word}"
        elif word:
            tidied.append(f"-{word}")
    for name in map(name_of, tidied):
        if name in _REFUSED:
            raise PipelineError(f"-{name} {_REFUSED[name]}.")
    return tidied


def for_tools(carried: Sequence[str], *, has_back_end: bool) -> list[str]:
    """Returns the options carried over from a compiler's command that a run can use."""
    unused = set(_REFUSED)
    if not has_back_end:
        unused.update(FOR_THE_BACK_END)
    return tidy([flag for flag in carried if name_of(flag) not in unused])


def name_of(flag: str) -> str:
    """Returns the name of the option that a flag sets: "x" for "-x=1"."""
    return flag.lstrip("-").partition("=")[0]


def names_a_file(option: str) -> bool:
    """Whether the value of a flag, or of a pass's parameter, is a path or the name of a file."""
    value = option.partition("=")[2].removesuffix(";")
    return "/" in value or os.path.isfile(value)  # noqa: PTH113


def is_harmless(flag: str) -> bool:
    """Whether a flag names no program, library or file."""
    return bool(_HARMLESS_OPTION.fullmatch(flag)) and not names_a_file(flag)


def shared_with_our_llvm(words: Sequence[str]) -> list[str]:
    """Returns those of another LLVM's options that ours has too, and that name no file."""
    shared = []
    remaining = iter(words)
    for word in remaining:
        name = name_of(word)
        is_setting = name in tool_options.AS_SETTINGS or name in tool_options.AS_KNOBS
        if is_setting or name in _OF_THE_TARGET or not (word.startswith("-") and exists(name)):
            continue
        has_separate_value = "=" not in word and takes_value(name)
        shared.append(f"{word}={next(remaining, '')}" if has_separate_value else word)
    return for_tools(list(filter(is_harmless, shared)), has_back_end=False)


def explain(refusal: RefusalError, printed: str) -> str:
    """Returns the message for an option that LLVM refused. `printed` is LLVM's own output."""
    if refusal.cause == Cause.UNKNOWN_OPTION:
        nearest = did_you_mean(f"-{refusal.word}", (f"-{name}" for name in _options()))
        return f"LLVM has no option '-{refusal.word}'.{nearest} px.options() lists them."
    complaint = (refusal.message or printed).rpartition(" option: ")[2]
    return f"The flag -{refusal.word} is wrong: {complaint.rstrip('!.')}."
