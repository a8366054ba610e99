"""Runs a compile and then its link, for a clang or an lld that can only be asked for a log.

The two logs are joined into that of one module. Between them go the modules that lld saves around
its own work, as the dumps of the link's steps.
"""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from typing_extensions import override

from passexplorer.engine import compilers, llvm
from passexplorer.engine.compiler_jobs import OUTPUT, LogResult, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import View
from passexplorer.engine.request import Request
from passexplorer.errors import InputError
from passexplorer.ir.declarations import with_other_functions_declared
from passexplorer.runners.link_inputs import PreparedLink, prepared_link, why_left_out
from passexplorer.runners.log.banners import BannerEvent, banner_at_start_of
from passexplorer.runners.log.compiler_runs import CompileResult, CompilerRuns
from passexplorer.runners.log.reading import START_BANNER
from passexplorer.store import link_steps
from passexplorer.toolchains import reports
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program
from passexplorer.toolchains.toolchain import Stage

# The end of the name under which lld saves the module after each of its steps.
_THIN_STEPS = {
    link_steps.READ: "0.preopt.bc",
    link_steps.PROMOTE: "1.promote.bc",
    link_steps.INTERNALIZE: "2.internalize.bc",
    link_steps.IMPORT: "3.import.bc",
}
_FULL_STEPS = {link_steps.MERGE: "0.preopt.bc", link_steps.INTERNALIZE: "2.internalize.bc"}
_OPTIMISED = "4.opt.bc"
_MODULE_ID = "; ModuleID = "
_OUTPUT_NAME = "linked"
# lld prints remarks to its standard output, and their place among the passes' lines matters.
_WITH_OUTPUT_IN_LOG = ("/bin/sh", "-c", 'exec "$@" >&2', "sh")
_REMARK = re.compile(r"[^\s:]+:\d+:\d+: ")
_FILTER = "-filter-print-funcs="


def _is_dump_option(option: str) -> bool:
    """Whether an option of LLVM's has it print the IR around passes."""
    return option.startswith(("-print-changed", "-print-after-all", "-print-before-all"))


class LinkedRuns(CompilerRuns):
    """Runs a file's compile and its link with various options, as if they were one compile."""

    def __init__(
        self, compilation: Compilation, limits: Limits, folder: Path, loaded: Compilation
    ) -> None:
        """`loaded` is the compilation without the run's settings, which the other files lack."""
        super().__init__(compilation, limits, folder)
        assert loaded.link
        self._loaded, self._linked = loaded, loaded.link
        self._is_thin = "thinlto<" in loaded.pipeline
        self._link_folder = folder / "link"
        # The module that the first pass is given, once `first_module` has been called.
        self._first_text = ""
        # The link that ran last.
        self.prepared: PreparedLink | None = None

    def _saved_file(self, ending: str) -> Path | None:
        """Return the file in which the last link saved the followed module at one point."""
        if self._is_thin:
            # lld writes those beside its inputs, and so into the overlay.
            paths = (self._link_folder / "overlay").rglob(f"*.{ending}")
        else:
            paths = self._link_folder.glob(f"{_OUTPUT_NAME}*.{ending}")
        return next(iter(paths), None)

    def _text_of_bitcode(self, path: Path) -> str:
        """Return a module as the linker's own LLVM prints it, or else as ours does."""
        major = self._linked.linker.llvm_major
        clang: str | None = self.compilation.program
        if major != self.compilation.llvm_major:
            clang = None if major == LLVM_MAJOR else find_program([f"clang-{major}"])
        if clang:
            printing = ("-cc1", "-emit-llvm", "-disable-llvm-passes", "-w", "-o", "-", "-x", "ir")
            triple = re.search(r'triple = "(.*)"', self._first_text)
            words = (clang, *printing, *(["-triple", triple[1]] if triple else []), str(path))
            done = compilers.run(Process(words), self._limits)
            if not done.returncode:
                return done.stdout.decode(errors="backslashreplace")
        outcome = llvm.check(Request(ir=path.read_bytes()), self._limits, prints=True)
        return bytes(outcome.value("Reading the link's module")).decode(errors="backslashreplace")

    def _as_same_module(self, text: str) -> str:
        """Return a module's text under the identifier that the log began with."""
        if not (text.startswith(_MODULE_ID) and _MODULE_ID in self._first_text):
            return text
        first_line = self._first_text[self._first_text.index(_MODULE_ID) :].partition("\n")[0]
        return first_line + text[text.index("\n") :]

    def saved_module(self, ending: str) -> str:
        """Return the text of the module that the last link saved at one point; "" if it did not."""
        path = self._saved_file(ending)
        return self._as_same_module(self._text_of_bitcode(path)) if path else ""

    def modules_around_own_work(self) -> tuple[str, str]:
        """Return the last link's module as it was read, and as its first pass was given it."""
        endings = list((_THIN_STEPS if self._is_thin else _FULL_STEPS).values())
        return self.saved_module(endings[0]), self.saved_module(endings[-1])

    def resolutions(self) -> str:
        """Return the last link's list of how it resolved each symbol of each file of bitcode."""
        path = self._link_folder / f"{_OUTPUT_NAME}.resolution.txt"
        return path.read_text(errors="replace") if path.is_file() else ""

    @override
    def first_module(self, stage: Stage) -> str:
        """Return the module that the compile's first pass is given, or the prebuilt input's."""
        if prebuilt := self._linked.prebuilt:
            outcome = llvm.check(Request(ir=prebuilt.bitcode), self._limits, prints=True)
            self._first_text = bytes(outcome.value("Reading the bitcode")).decode(errors="replace")
            path = self._folder / "prebuilt.bc"
            path.write_bytes(prebuilt.bitcode)
            after_identifier = self._text_of_bitcode(path).partition("\n")[2]
            self._first_text = f"\n{_MODULE_ID}'{self._loaded.source}'\n{after_identifier}"
        else:
            self._first_text = super().first_module(stage)
        return self._first_text

    def _linker_options(self, stage: Stage, llvm_options: Sequence[str]) -> Iterator[str]:
        """Yield the options that make lld run the passes of the followed module alone, and log."""
        assert self.prepared
        yield "--save-temps"
        if stage is not Stage.OBJECT_FILE:
            yield "--lto-emit-asm"
        if stage is Stage.OPTIMISED_IR:
            # That is the back end's first pass. An older lld cannot stop before its back end.
            yield "--mllvm=-stop-after=pre-isel-intrinsic-lowering"
        if self._is_thin:
            yield f"--thinlto-single-module={self.prepared.followed_name}"
        compiler = self.compilation.toolchain
        of_command = compiler.options_for_llvm(self._loaded)
        of_settings = compiler.options_for_llvm(self.compilation)
        for option in (*(word for word in of_settings if word not in of_command), *llvm_options):
            yield f"--mllvm={option}"

    def _report_options(self, args: Sequence[str]) -> Iterator[str]:
        """Yield lld's options for the time trace or the record that a compile's `args` ask for."""
        for word in args:
            name, _, value = word.partition("=")
            if name == "-ftime-trace":
                yield from ("--time-trace", "--time-trace-granularity=0")
            elif name == "-fsave-optimization-record":
                yield from ("--opt-remarks-filename", str(self._link_folder / "remarks"))
            elif name == "-foptimization-record-passes":
                yield from ("--opt-remarks-passes", value)
            elif name.startswith("-Rpass"):
                yield f"--mllvm={name.replace('-Rpass', '-pass-remarks')}={value}"

    def _join_reports(self) -> None:
        """Add the last link's time trace and optimisation record to the compile's."""
        records = sorted(self._link_folder.glob("remarks*"))
        if records:
            with (self._folder / reports.RECORD_NAME).open("ab") as record:
                record.writelines(path.read_bytes() for path in records)
        of_link = self._link_folder / f"{_OUTPUT_NAME}.time-trace"
        of_compile = self._folder / reports.TIME_TRACE_NAME
        if not of_link.is_file():
            return
        events = []
        if of_compile.is_file():
            events = json.loads(of_compile.read_text(errors="replace"))["traceEvents"]
        end = max((event.get("ts", 0) + event.get("dur", 0) for event in events), default=0)
        for event in json.loads(of_link.read_text(errors="replace"))["traceEvents"]:
            if not event["name"].startswith("Total "):
                events.append({**event, "ts": event.get("ts", 0) + end + 1})
        of_compile.write_text(json.dumps({"traceEvents": events}))

    def _write_link_steps(self, log: TextIO, llvm_options: Sequence[str]) -> None:
        """Write a dump for each of the link's own steps, as LLVM would for a pass."""
        filters = [option for option in llvm_options if option.startswith(_FILTER)]
        for name, ending in (_THIN_STEPS if self._is_thin else _FULL_STEPS).items():
            module = self.saved_module(ending)
            if module and filters:
                symbols = filters[0].removeprefix(_FILTER).split(",")
                module = with_other_functions_declared(module, symbols)
            if module:
                log.write(f"*** IR Dump After {name} on [module] ***\n{module}")

    def _copy_link_log(self, log: TextIO, stage: Stage) -> None:
        """Copy the link's log, without its first dump. The back end's is only for assembly."""
        is_at_start = False
        with (self._link_folder / "log").open(errors="surrogateescape") as lines:
            for line in lines:
                parsed = banner_at_start_of(line) if line.startswith("***") else None
                banner = parsed[0] if parsed else None
                is_back_end = (banner and banner.is_legacy) or line.startswith("# *** IR Dump")
                if is_back_end and stage is not Stage.ASSEMBLY:
                    return
                if banner:
                    is_at_start = banner.event is BannerEvent.START
                if not is_at_start and not line.startswith("[ThinLTO] Selecting "):
                    log.write(self._as_line_of_compile(line))

    def _as_line_of_compile(self, line: str) -> str:
        """Return a line of the link's log as the compile would have printed it."""
        if _REMARK.match(line):
            return f"remark: {line}"
        # ThinLTO may have a merged module beside the followed one.
        if self._is_thin and line.startswith(f"{_MODULE_ID}'ld-temp.o'"):
            return line
        return self._as_same_module(line)

    def _result(self, stage: Stage) -> bytes:
        """Return the IR, the assembly or the object that the last link made of the module."""
        if stage is Stage.OPTIMISED_IR:
            return self.saved_module(_OPTIMISED).encode()
        pattern = r".*\.o" if stage is Stage.OBJECT_FILE else rf"{_OUTPUT_NAME}\d*|.*\.s"
        paths = [path for path in self._link_folder.rglob("*") if re.fullmatch(pattern, path.name)]
        # There is an empty one for full LTO too, if the module is for ThinLTO.
        largest = max(paths, key=lambda path: path.stat().st_size, default=None)
        return largest.read_bytes() if largest else b""

    def _link(
        self,
        own_object: bytes | None,
        stage: Stage,
        llvm_options: Sequence[str],
        args: Sequence[str],
    ) -> LogResult | str:
        """Run lld with a log of its own, in a folder that it has to itself."""
        self.prepared = prepared_link(self._loaded, self._limits, own_object)
        shutil.rmtree(self._link_folder, ignore_errors=True)
        self._link_folder.mkdir()
        process = self.prepared.process
        words = [
            word.replace(OUTPUT, str(self._link_folder / _OUTPUT_NAME)) for word in process.words
        ]
        words += [*self._linker_options(stage, llvm_options), *self._report_options(args)]
        view = View(lasting_overlay=str(self._link_folder / "overlay"))
        process = process._replace(words=(*_WITH_OUTPUT_IN_LOG, *words), view=view)
        return compilers.log(process, str(self._link_folder / "log"), self._limits)

    @override
    def _run(
        self,
        compilation: Compilation,
        stage: Stage,
        llvm_options: Sequence[str] = (),
        args: Sequence[str] = (),
        banner: bytes = b"",
    ) -> CompileResult:
        """Compile to bitcode and link that, and log both to `log_path`."""
        own_object = None
        if self._linked.prebuilt:
            has_start = "-print-changed" in llvm_options
            self.log_path.write_text(f"{START_BANNER}{self._first_text}" if has_start else "")
            for name in (reports.TIME_TRACE_NAME, reports.RECORD_NAME):
                (self._folder / name).unlink(missing_ok=True)
        else:
            to_bitcode = (*args, "-Xclang", "-emit-llvm-bc")
            compiled = super()._run(
                compilation, Stage.OPTIMISED_IR, llvm_options, to_bitcode, banner
            )
            if compiled.failure or banner:
                return compiled
            own_object = compiled.output
        done = self._link(own_object, stage, llvm_options, args)
        with self.log_path.open("a", errors="surrogateescape") as log:
            if any(map(_is_dump_option, llvm_options)) and not args:
                self._write_link_steps(log, llvm_options)
            self._copy_link_log(log, stage)
        if isinstance(done, str):
            return CompileResult(b"", done)
        if done.code == 0 and not self._saved_file(_OPTIMISED):
            raise InputError(why_left_out(self._loaded.title))
        if done.code > 0 and not self._saved_file(_OPTIMISED):
            printed = (self._link_folder / "log").read_text(errors="replace")
            if errors := re.findall(r"(?m)^\S*lld\S*: error: .*(?:\n>>>.*)*", printed):
                raise InputError("\n".join(["The link fails:", *errors]))
        self._join_reports()
        return CompileResult(self._result(stage), self._describe_failure(done))
