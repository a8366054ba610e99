"""Recognises what a compiler prints when it crashes."""

import re

from passexplorer.runners.log import pass_names
from passexplorer.runners.log.banners import PassUnit, is_structure
from passexplorer.runners.log.tables import LoggedStep
from passexplorer.store.schema import Scope

_CRASH = re.compile(
    r"PLEASE submit a bug report|^Stack dump:|LLVM ERROR: |error in backend: |UNREACHABLE executed"
    r"|^\S.*: Assertion .* failed|^Assertion failed: |rustc interrupted by SIG"
    r"|^(?:\S.*[ :])?(?:Segmentation fault|Illegal instruction|Bus error|Aborted|Killed)"
    r"(?:$| +\(core dumped\)|: \d+$|  )|^(?:\[\d+\] )?signal \(?\d+",
    re.MULTILINE,
)
_RUNNING = re.compile(
    r"""Running pass (["'])(.*?)\1 on (function|module) ["']@?(.*?)["']\.?$""", re.M
)
_MOST_CHARACTERS = 4000


def crash_in(text: str) -> str:
    """The crash report in some text, from its first line on, or "" if there is none."""
    if not (match := _CRASH.search(text)):
        return ""
    report = text[text.rfind("\n", 0, match.start()) + 1 :].strip()
    excess = len(report) - _MOST_CHARACTERS
    if excess > 0:
        return f"{report[:_MOST_CHARACTERS]}\n({excess:,} more characters)"
    return report


def step_in(report: str) -> LoggedStep | None:
    """The innermost pass that a crash report says was running, if it names one."""
    if not (running := _RUNNING.findall(report)):
        return None
    quote, name, kind, function = running[-1]
    if "(" in name.partition("<")[0] or name.endswith((")", "Pass Manager")) or is_structure(name):
        return None
    unit = PassUnit(Scope.FUNCTION, (function,)) if kind == "function" else PassUnit(Scope.MODULE)
    if quote == "'":
        return LoggedStep(pass_names.name_of(name, "", is_legacy=True), name, unit)
    return LoggedStep(name.partition("<")[0], name, unit)
