"""LLVM's own command-line options."""

import functools
import re
import shlex
from collections.abc import Sequence

import pandas as pd

from passexplorer.engine import llvm
from passexplorer.engine.refusals import RefusalError
from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.frames import frame
from passexplorer.store.schema import Cause

# Options of the opt program itself, which LLVM's libraries do not have, and what to use here.
_INSTEAD = {
    **{f"O{level}": f'the pipeline "default<O{level}>"' for level in "0123sz"},
    "passes": "the pipeline argument",
    "time-passes": "trace.timings",
    "mtriple": "target=px.Target(triple=...)",
    "aa-pipeline": "aa_pipeline=...",
    "verify-each": "verify_each=True",
    "debug-pass-manager": "debug_logging=True",
    "load-pass-plugin": "plugins=[...]",
    "disable-loop-unrolling": "px.Tuning(loop_unrolling=False)",
    "enable-loopfusion": "px.Tuning(loop_fusion=True)",
    "unified-lto": "px.Tuning(unified_lto=True)",
    **dict.fromkeys(("h", "help", "help-hidden", "help-list", "help-list-hidden"), "px.options()"),
}
_VALUE = re.compile(r"^ +--?(\S+?) *= (.*?) *\(default: .*\)$", re.MULTILINE)


@functools.cache
def _options() -> list[tuple[str, str | None, str]]:
    listed, printed = llvm.options()
    defaults = dict(_VALUE.findall(printed))
    return sorted((name, defaults.get(name), " ".join(text.split())) for name, text in listed)


def options() -> pd.DataFrame:
    """The options that `run` takes as `flags`: their `name`, `default` and `help`, from LLVM.

    A switch's default is "0" or "1". The default is missing where LLVM cannot print it.
    """
    rows = (row for row in _options() if row[0] not in _INSTEAD)
    return frame(rows, {"name": str, "default": str, "help": str})


def tidy(flags: Sequence[str]) -> list[str]:
    """The flags as words of a command line, whether they came as a list or as one string."""
    try:
        words = shlex.split(flags) if isinstance(flags, str) else list(flags)
    except (TypeError, ValueError) as problem:
        raise PipelineError(f"flags must be a list of options: {problem}.") from None
    tidied: list[str] = []
    for word in words:
        if not isinstance(word, str) or "\0" in word:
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
        if name in _INSTEAD:
            raise PipelineError(f"-{name} is not a flag here. Use {_INSTEAD[name]}.")
    return tidied


def name_of(flag: str) -> str:
    """The option that a flag sets."""
    return flag.lstrip("-").partition("=")[0]


def explain(refusal: RefusalError, printed: str) -> str:
    """What to say of an option that LLVM refused. It prints what is wrong with a value."""
    if refusal.cause == Cause.UNKNOWN_OPTION:
        nearest = did_you_mean(f"-{refusal.word}", (f"-{row[0]}" for row in _options()))
        return f"LLVM has no option '-{refusal.word}'.{nearest} px.options() lists them."
    complaint = (refusal.message or printed).rpartition(" option: ")[2]
    return f"The flag -{refusal.word} is wrong: {complaint.rstrip('!.')}."
