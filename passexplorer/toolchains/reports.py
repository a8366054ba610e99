"""The arguments that make a compiler write its optimisation record, or its time trace.

They are for `logs.run_with_log`, and name files in the folder that the log is written to.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from typing_extensions import override

from passexplorer.toolchains.compilation import Compilation

# What the compiler's result must be called. clang 14 and 15 name the time trace after it.
OUTPUT_NAME = "result.out"
TIME_TRACE_NAME = "result.json"
RECORD_NAME = "remarks.yaml"
# Any pass but size-info, whose remarks count every instruction after every pass.
_ALMOST_EVERY_PASS = "^([^s]|s[^i]|si[^z]|$)"
_REMARK_KINDS = ("", "-missed", "-analysis")
# The arguments with which a user's command prints remarks, after any -mllvm or -Xclang.
_PRINTS_REMARKS = re.compile(r"-R(pass.*|everything)|--?pass-remarks.*|-Cremark=.*")
_FIRST_CLANG_WITH_TIME_TRACE_PATH = 16
# rustc 1.72, the first with -Zremark-dir, is on LLVM 16. So are 1.70 and 1.71, which say so.
_FIRST_LLVM_WITH_REMARK_FOLDER = 16


def _pattern_of(passes: Sequence[str]) -> str:
    return f"^({'|'.join(passes)})$"


class Reports:
    """How one kind of compiler is asked for its remarks and its times. This one gives neither."""

    def why_no_remarks(self, compilation: Compilation) -> str:
        """Return why the compiler cannot write an optimisation record, or "" if it can."""
        if self.record_arguments(compilation, Path(), ()):
            return ""
        return f"{compilation.program_name} writes no optimisation record, so there are no remarks."

    def why_no_times(self, compilation: Compilation) -> str:
        """Return why the compiler cannot tell each pass's time, or "" if it can."""
        if self.time_trace_arguments(compilation, Path()):
            return ""
        return f"{compilation.program_name} writes no time trace of LLVM's passes."

    def record_arguments(
        self, compilation: Compilation, folder: Path, passes: Sequence[str]
    ) -> list[str]:
        """Return the arguments that write some passes' remarks, or with none all, as YAML files."""
        del compilation, folder, passes
        return []

    def printing_arguments(self) -> list[str]:
        """Return the arguments that also print each remark at once, where the compiler can."""
        return []

    def record_environment(self) -> tuple[tuple[str, str], ...]:
        """Return the variables that the compiler needs in order to take `record_arguments`."""
        return ()

    def time_trace_arguments(self, compilation: Compilation, folder: Path) -> list[str]:
        """Return the arguments that write a time trace of every pass, as TIME_TRACE_NAME."""
        del compilation, folder
        return []


class ClangReports(Reports):
    """The arguments of clang's driver."""

    @override
    def record_arguments(
        self, compilation: Compilation, folder: Path, passes: Sequence[str]
    ) -> list[str]:
        """Return the arguments that write the remarks of `passes`, or of all, into `folder`."""
        args = ["-fsave-optimization-record", f"-foptimization-record-file={folder / RECORD_NAME}"]
        if passes:
            args.append(f"-foptimization-record-passes={_pattern_of(passes)}")
        return args

    @override
    def printing_arguments(self) -> list[str]:
        """Return the arguments that print almost every pass's remarks, as plain lines."""
        remarks = [f"-Rpass{kind}={_ALMOST_EVERY_PASS}" for kind in _REMARK_KINDS]
        plain = ["-fno-caret-diagnostics", "-fmessage-length=0", "-fdiagnostics-format=clang"]
        return [*remarks, *plain]

    @override
    def time_trace_arguments(self, compilation: Compilation, folder: Path) -> list[str]:
        """Return the arguments that write a time trace, into `folder` if this clang can."""
        option = "-ftime-trace"
        if compilation.llvm_major >= _FIRST_CLANG_WITH_TIME_TRACE_PATH:
            option += f"={folder / TIME_TRACE_NAME}"
        return [option, "-ftime-trace-granularity=0"]


class LlvmToolReports(Reports):
    """The options of opt and llc."""

    @override
    def record_arguments(
        self, compilation: Compilation, folder: Path, passes: Sequence[str]
    ) -> list[str]:
        """Return the arguments that write the remarks of `passes`, or of all, into `folder`."""
        args = [f"-pass-remarks-output={folder / RECORD_NAME}"]
        if passes:
            args.append(f"-pass-remarks-filter={_pattern_of(passes)}")
        return args

    @override
    def printing_arguments(self) -> list[str]:
        return [f"-pass-remarks{kind}={_ALMOST_EVERY_PASS}" for kind in _REMARK_KINDS]

    @override
    def time_trace_arguments(self, compilation: Compilation, folder: Path) -> list[str]:
        path = folder / TIME_TRACE_NAME
        return ["-time-trace", "-time-trace-granularity=0", f"-time-trace-file={path}"]


class RustcReports(Reports):
    """The arguments of rustc. It prints remarks from another thread, so it is not asked to."""

    def __init__(self, mangling_arguments_of: Callable[[Compilation], Sequence[str]]) -> None:
        # Being allowed unstable options changes how rustc mangles names. This changes that back.
        self._mangling_arguments_of = mangling_arguments_of

    @override
    def why_no_remarks(self, compilation: Compilation) -> str:
        """Say that this rustc is too old to record remarks, or return "" if it is not."""
        if compilation.llvm_major >= _FIRST_LLVM_WITH_REMARK_FOLDER:
            return ""
        return f"{compilation.version} writes no optimisation record. That takes rustc 1.72."

    @override
    def why_no_times(self, compilation: Compilation) -> str:
        return f"The time trace of {compilation.version} lacks every pass that takes under 0.5 ms."

    @override
    def record_arguments(
        self, compilation: Compilation, folder: Path, passes: Sequence[str]
    ) -> list[str]:
        remarks = [f"-Cremark={name}" for name in passes or ["all"]]
        return [*remarks, f"-Zremark-dir={folder}", *self._mangling_arguments_of(compilation)]

    @override
    def record_environment(self) -> tuple[tuple[str, str], ...]:
        return (("RUSTC_BOOTSTRAP", "1"),)


def without_remarks(compilation: Compilation) -> Compilation:
    """Return a copy without the user's own arguments for remarks, for which passes work harder."""
    args: list[str] = []
    for word in compilation.args:
        if not _PRINTS_REMARKS.fullmatch(word):
            args.append(word)
        elif args[-1:] in (["-mllvm"], ["-Xclang"]):
            args.pop()
    return compilation.replace(args=tuple(args))
