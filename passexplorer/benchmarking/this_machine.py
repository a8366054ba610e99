"""Refuses code that this machine cannot run, before it is run."""

import re
import sys
from collections.abc import Iterable

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm
from passexplorer.errors import InputError
from passexplorer.ir.module_text import ModuleText
from passexplorer.ir.parsing import string_attribute
from passexplorer.ir.portability import architecture_of
from passexplorer.support.markup import list_briefly

# x86 has these for the system, or for intrinsics alone. A CPU's name implies many, and code that
# does not ask for one by name runs without it.
_NEVER_CHOSEN_BY_A_BACK_END = re.compile(
    r"aes|vaes|pclmul|vpclmulqdq|sha\d*|sm\d|(wide)?kl|amx-.*|adx|rd.*|xsave.*|cl(?!mul).*|fsgsbase"
    r"|invpcid|pku|sgx|rtm|shstk|mwaitx|waitpkg|wbnoinvd|pconfig|ptwrite|serialize|tsxldtrk|uintr"
    r"|usermsr|hreset|enqcmd|movdir.*|lwp|prefetchi|prfchw|avx512vp2intersect"
)
_ASKS_THE_CPU = re.compile(r"@__cpu_model|@__cpu_features|cpuid|std_detect| ifunc ")
_OTHER_SYSTEMS = re.compile(r"-(apple|darwin|macos|ios|windows|uefi|cygwin|mingw)|x32$|ilp32$")


def require_linux() -> None:
    """Raise `InputError` on a system for which the timing harness is not written."""
    if sys.platform != "linux":
        raise InputError("Timing a call of machine code works only on Linux.")


def require_architecture(triple: str) -> None:
    """Raise `InputError` unless code for a triple can run here. "" means this machine's."""
    host = llvm.host()[0]
    is_foreign = architecture_of(triple) not in ("", architecture_of(host))
    if is_foreign or (sys.platform == "linux" and _OTHER_SYSTEMS.search(triple)):
        raise InputError(
            f"This code is for {triple}, so it cannot run on this machine, which is {host}. "
            "trace.cycles() gives an estimate for any CPU."
        )


def asks_the_cpu(module: ModuleText) -> bool:
    """Whether code finds out what the CPU has, and so may never call what needs more."""
    return bool(_ASKS_THE_CPU.search(module.text))


def _missing_features(cpu: str, features: str, body: str) -> list[str]:
    """Return what a function may use, given its CPU and its other features, and this CPU lacks."""
    missing = llvm.features_missing_here(cpu, features)
    if not missing:
        return []
    intrinsics = " ".join(re.findall(r"@llvm\.x86(\.[\w.]+)", body))
    return [
        feature
        for feature in missing
        if not _NEVER_CHOSEN_BY_A_BACK_END.fullmatch(feature) or f".{feature}" in intrinsics
    ]


def require_features(
    module: ModuleText,
    functions: Iterable[str],
    *,
    default: tuple[str, str] = ("", ""),
    where: str = "",
) -> dict[str, str]:
    """Raise `InputError` if one of some functions may use what this CPU lacks.

    `default` is the CPU and the features of a function that names none, and `where` follows a
    function's name in the message. Returns the CPU that each is tuned for.
    """
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)", module.text, re.MULTILINE))
    cpus = {}
    for name in functions:
        attributes = " ".join(groups.get(word, "") for word in module.header(name).attributes)
        cpu = string_attribute(attributes, "target-cpu") or default[0]
        cpus[name] = string_attribute(attributes, "tune-cpu") or cpu
        features = string_attribute(attributes, "target-features") or default[1]
        if missing := _missing_features(cpu, features, module.functions[name]):
            raise InputError(
                f"{in_words(name)}{where} is compiled for {list_briefly(missing)}, which this CPU "
                f"({llvm.host()[1]}) does not have, so it cannot run here. Compile it for this "
                "CPU, as -march=native does. trace.cycles() gives an estimate for any CPU."
            )
    return cpus
