"""The shell lines that compile and link a build, and print what the link makes of one file."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.runners.link_inputs import build_of, followed_name_in
from passexplorer.support import shell
from passexplorer.toolchains import lld
from passexplorer.toolchains.build import Archive, Link, LinkInput, PrebuiltFile, UnitObject
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.linking_commands import readable_arguments

# In a word, this stands for the script's temporary folder.
_WORK = "\0"
# With --lto-emit-llvm, an older lld writes the IR that its passes are given, and not their result.
_FIRST_LLD_THAT_WRITES_FINAL_IR = 19


def _quoted(word: str) -> str:
    """Quote a word for the script, with its variable $work in the place of each `_WORK`."""
    if not word:
        return "''"
    pieces = [shell.quoted([piece]) if piece else "" for piece in word.split(_WORK)]
    return '"$work"'.join(pieces)


def line_of(process: Process, start: str = "") -> str:
    """Return the line that runs a process in its folder, after any `start` of a pipe."""
    variables = [f"{name}={value}" for name, value in process.environment]
    words = ["env", *variables, *process.words] if variables else process.words
    return f"(cd {shlex.quote(process.folder)} && {start}{' '.join(map(_quoted, words))})"


class _LinkScript:
    """Writes the lines for one linked compilation."""

    def __init__(self, compilation: Compilation, limits: Limits) -> None:
        assert compilation.link
        self._compilation, self._linked, self._limits = compilation, compilation.link, limits
        self._build = build_of(compilation)
        self._link = self._linked.link_in(self._build)
        self._objects = {
            name: f"{_WORK}/{number}-{Path(self._build.units_by_name[name].source).stem}.o"
            for number, name in enumerate(self._link.unit_names)
        }

    def _path_of(self, link_input: LinkInput) -> str:
        """Return the file that the script has for one of the link's inputs."""
        if isinstance(link_input, UnitObject):
            return self._objects[link_input.unit]
        if isinstance(link_input, Archive):
            return f"{_WORK}/{self._link.inputs.index(link_input)}.a"
        return link_input.path if isinstance(link_input, PrebuiltFile) else link_input.output

    def _line_for_followed_unit(self, args: Sequence[str]) -> str:
        """Return the compile of the followed file, which holds its source if no file does."""
        compilation, start = self._compilation, ""
        if not compilation.is_text_on_disk():
            start = f"printf %s {shlex.quote(compilation.source_text)} | "
            compilation = compilation.toolchain.reading_standard_input(compilation)
        output = self._objects[self._linked.unit_name]
        words = (*compilation.words, *args, "-c", "-o", output)
        process = Process((*words, compilation.source), compilation.folder, compilation.environment)
        return line_of(process, start)

    def lines_for_inputs(self, args: Sequence[str]) -> Iterator[str]:
        """Yield the lines that make the link's inputs. `args` are for the followed file."""
        for name, output in self._objects.items():
            unit = self._build.units_by_name[name]
            if name == self._linked.unit_name:
                yield self._line_for_followed_unit(args)
            else:
                yield line_of(unit.process(output, self._limits, readable_arguments(unit)))
        for link_input in dict.fromkeys(self._link.inputs):
            if isinstance(link_input, Link):
                yield f"# This needs {link_input.output!r}, which your own build makes."
            elif isinstance(link_input, Archive):
                paths = map(self._path_of, (link_input, *link_input.members))
                words = (self._link.archiver(self._limits), "qcs", *paths)
                yield line_of(Process(words, self._link.folder))

    def lines_for_link(self, options: Sequence[str], *, is_assembly: bool) -> Iterator[str]:
        """Yield the link, which has more `options` for lld, and the line that prints its result."""
        options = [*options, "--lto-emit-asm" if is_assembly else "--lto-emit-llvm"]
        if "thinlto<" in self._compilation.pipeline:
            name = followed_name_in(self._linked, self._link, self._path_of)
            options.append(f"--thinlto-single-module={name}")
        process = self._link.process(self._path_of, f"{_WORK}/linked", self._limits)
        words = [*lld.with_linker(process.words, self._linked.linker)]
        for option in options:
            words += ["-Xlinker", option]
        yield line_of(process._replace(words=tuple(words)))
        prebuilt = self._linked.prebuilt
        if is_assembly and prebuilt and prebuilt.is_thin and self._linked.linker.llvm_major > 16:
            # lld writes this beside the input.
            yield f'mv {shlex.quote(str(Path(prebuilt.name).parent))}/linked.lto.*.s "$work"'
        if is_assembly:
            yield 'cat "$work"/linked*'
            return
        printing = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-w", "-o", "-")
        compilation = self._compilation
        targets = [word for word in compilation.words if word.startswith("--target=")]
        words = [compilation.program, *targets, *printing, "-x", "ir", f"{_WORK}/linked"]
        yield line_of(Process(tuple(words), compilation.folder))


def lines_through_link(
    compilation: Compilation,
    limits: Limits,
    *,
    is_assembly: bool,
    args: Sequence[str] = (),
    linker_options: Sequence[str] = (),
) -> Iterator[str]:
    """Yield the lines that print a linked file's assembly or IR, and leave no file behind.

    `args` go to the file's own compile, and `linker_options` to lld.
    """
    script = _LinkScript(compilation, limits)
    yield "# Value names, and the numbers after .llvm. in a symbol, may differ from the trace's."
    assert compilation.link
    if not is_assembly and compilation.link.linker.llvm_major < _FIRST_LLD_THAT_WRITES_FINAL_IR:
        yield f"# {compilation.link.linker.version} cannot print its IR, so this prints assembly."
        is_assembly = True
    yield "work=$(mktemp -d)"
    yield from script.lines_for_inputs(args)
    yield from script.lines_for_link(linker_options, is_assembly=is_assembly)
    yield 'rm -r "$work"'
