"""Chooses among the codegen units of a crate, and says which functions the others have.

rustc keeps a module's functions together, but for methods, which go with their type, and inline
functions, of which each unit that calls them has a copy. It then merges small units.
"""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.engine.compilers import CapturedModule
from passexplorer.errors import InputError
from passexplorer.ir.source_names import tidy_demangled
from passexplorer.support.markup import counted, list_briefly
from passexplorer.toolchains.crate_compilation import CrateCompilation
from passexplorer.toolchains.rustc_options import LinkTime

_LIBRARY_SOURCES = ("/rustc/", "/lib/rustlib/", "/registry/src/", "/git/checkouts/")
_AS_ONE_UNIT = "With codegen-units=1 a trace has them all, but rustc may then inline otherwise."


class DefinedFunction(NamedTuple):
    """A function of a codegen unit, as the front end made it."""

    symbol: str
    # The whole path of its source file; "" without debug information.
    file: str
    instructions: int


class CodegenUnit(NamedTuple):
    """One of the modules that rustc makes of a crate."""

    name: str
    functions: list[DefinedFunction]
    module: CapturedModule

    @classmethod
    def of_module(cls, module: CapturedModule, folder: str) -> "CodegenUnit":
        """Read what native/plugin/RustcUnits.h logs of a unit. rustc ran in `folder`."""
        name, listed = json.loads(module.description)
        paths = {file: os.path.realpath(Path(folder, file)) for _, file, _ in listed if file}
        functions = [
            DefinedFunction(symbol, paths.get(file, ""), size) for symbol, file, size in listed
        ]
        return cls(name, functions, module)

    @property
    def symbols(self) -> set[str]:
        """The symbols of the functions that it defines."""
        return {function.symbol for function in self.functions}


def _is_users_file(file: str, compilation: CrateCompilation) -> bool:
    """Whether a source file is of the crate's own package, or else of none that was installed."""
    if compilation.path and Path(file).is_relative_to(compilation.path.resolve().parent):
        return True
    return bool(file) and not any(folder in file for folder in _LIBRARY_SOURCES)


def _wanted_file(compilation: CrateCompilation) -> str:
    """Return the path by which debug information knows the file that the user means."""
    if compilation.wanted_file:
        return os.path.realpath(compilation.wanted_file)
    # This is what rustc calls its standard input.
    return os.path.realpath(compilation.path or Path(compilation.folder, "<anon>"))


def _names_of(symbols: Sequence[str]) -> str:
    """Return some functions' names as the source has them, to put in a sentence."""
    return list_briefly(dict.fromkeys(map(tidy_demangled, llvm.demangle(list(symbols)))))


def choose_unit(units: Sequence[CodegenUnit], compilation: CrateCompilation) -> CodegenUnit:
    """Return the unit that has the wanted functions, or else the most of the wanted file's."""
    defined_symbols = {symbol for unit in units for symbol in unit.symbols}
    wanted_symbols = defined_symbols.intersection(compilation.wanted_symbols)
    file = _wanted_file(compilation)

    def rank(unit: CodegenUnit) -> tuple[int, int, int, int, str]:
        users_functions = (
            function for function in unit.functions if _is_users_file(function.file, compilation)
        )
        return (
            len(wanted_symbols & unit.symbols),
            sum(function.file == file for function in unit.functions),
            sum(function.instructions for function in users_functions),
            sum(function.instructions for function in unit.functions),
            unit.name,
        )

    chosen = max(units, key=rank)
    if elsewhere := sorted(wanted_symbols - chosen.symbols):
        raise InputError(
            f"rustc compiles {_names_of(elsewhere)} in another codegen unit than "
            f"{_names_of(sorted(wanted_symbols & chosen.symbols))}, and a trace is of one unit. "
            f"Record them one at a time. {_AS_ONE_UNIT}"
        )
    return chosen


def functions_elsewhere(units: Sequence[CodegenUnit], chosen: CodegenUnit) -> list[DefinedFunction]:
    """Return the functions that other units define, and the chosen one does not."""
    others = {function.symbol: function for unit in units for function in unit.functions}
    present = chosen.symbols
    return [others[symbol] for symbol in sorted(others) if symbol not in present]


def notes_on_choice(
    units: Sequence[CodegenUnit], chosen: CodegenUnit, compilation: CrateCompilation
) -> Iterator[str]:
    """Yield a note on where the crate's other functions are, if it has other units."""
    elsewhere = functions_elsewhere(units, chosen)
    if not elsewhere:
        return
    file = _wanted_file(compilation)
    until = " until lto-merge joins them" if compilation.link_time is LinkTime.FAT else ""
    sentences = [
        f"rustc splits this crate into {len(units)} codegen units, and this is one of them{until}."
    ]
    of_the_file = [function.symbol for function in elsewhere if function.file == file]
    other_files = {
        function.file
        for function in elsewhere
        if function.file != file and _is_users_file(function.file, compilation)
    }
    if of_the_file:
        sentences.append(f"Of {Path(file).name}, the others have {_names_of(of_the_file)}.")
    elif any(function.file == file for function in chosen.functions):
        sentences.append(f"It has every function that the crate compiles of {Path(file).name}.")
    if other_files:
        names = sorted(os.path.relpath(path, compilation.folder) for path in other_files)
        sentences.append(f"The others have functions of {list_briefly(names)}.")
    elif not of_the_file:
        count = counted(len(elsewhere), "more function")
        sentences.append(f"The others have {count}, such as {_names_of([elsewhere[0].symbol])}.")
    sentences.append(
        f"To record another unit, give px.record its file= or functions=. {_AS_ONE_UNIT}"
    )
    yield " ".join(sentences)
