"""Labels for the menu of programs. Each says what tells its program from the others."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.programs.program import NO_FILE, Program
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.state import ChosenProgram, TraceWithoutProgram, original_of

# About this many characters of the menu's type fit in a panel.
_LONGEST_LABEL = 38
_SHORTEST_PART = 12


class _ProgramFacts(NamedTuple):
    """The things by which one opened program may differ from another."""

    file_name: str
    folders: tuple[str, ...]
    # The compiler and its release, or what else the program came from.
    compiler: str
    # Each option is one item, with the value that follows it.
    options: tuple[str, ...]


def _options_in(words: Sequence[str]) -> tuple[str, ...]:
    """Group a command's words into options, so that `-I dir` and `-mllvm -x` are one each."""
    options: list[list[str]] = []
    for word in words:
        takes_any_value = bool(options) and options[-1] in (["-mllvm"], ["-Xclang"])
        if options and (takes_any_value or not word.startswith("-")):
            options[-1].append(word)
        else:
            options.append([word])
    return tuple(map(shlex.join, options))


def _facts_of(program: Program | TraceWithoutProgram) -> _ProgramFacts:
    """Return a program's file, compiler and options, as far as they are known."""
    file_name = PurePath(program.name).name if program.name != NO_FILE else "the source"
    if isinstance(program, TraceWithoutProgram):
        return _ProgramFacts(file_name, PurePath(program.name).parent.parts, "recorded", ())
    compilation = program.compilation
    path = program.origin.path
    if compilation is not None:
        path = compilation.path or path
    folders = PurePath(os.path.normpath(path)).parent.parts if path else ()
    if compilation is None:
        return _ProgramFacts(file_name, folders, "saved" if program.origin.received else "IR", ())
    variables = tuple(f"{name}={value}" for name, value in compilation.environment)
    # A line of opt's has its input among its arguments.
    options = _options_in([word for word in compilation.args if word != compilation.source])
    return _ProgramFacts(file_name, folders, compilation.version, (*variables, *options))


def _file_with_folders(facts: _ProgramFacts, namesakes: Sequence[_ProgramFacts]) -> str:
    """Return a file's name, after the innermost folder that no other file of that name has."""
    other_folders = {other.folders for other in namesakes} - {facts.folders}
    if not (other_folders and facts.folders):
        return facts.file_name
    for depth in range(1, len(facts.folders) + 1):
        ending = facts.folders[-depth:]
        if all(folders[-depth:] != ending for folders in other_folders):
            break
    if len(ending) > 1:
        ending = (ending[0], "…")
    return str(PurePath(*ending, facts.file_name))


def _compiler_if_it_differs(facts: _ProgramFacts, same_file: Sequence[_ProgramFacts]) -> str:
    """Return a program's compiler, with enough of its release to tell it from the others."""
    compilers = {other.compiler for other in same_file}
    if len(compilers) == 1:
        return ""
    major_releases = {compiler.partition(".")[0] for compiler in compilers}
    return (
        facts.compiler.partition(".")[0]
        if len(major_releases) == len(compilers)
        else facts.compiler
    )


def _options_that_differ(facts: _ProgramFacts, same_file: Sequence[_ProgramFacts]) -> str:
    """Return the options of a program that another of the same file and compiler lacks."""
    same_compiler = [other for other in same_file if other.compiler == facts.compiler]
    return " ".join(
        option
        for option in facts.options
        if any(option not in other.options for other in same_compiler)
    )


def _shortened(text: str, length: int) -> str:
    """Return a text with its middle left out, if it is longer than `length`."""
    length = max(length, _SHORTEST_PART)
    if len(text) <= length:
        return text
    start = (length - 1) // 3
    return f"{text[:start]}…{text[start + 1 - length :]}"


def _label_of_original(facts: _ProgramFacts, all_facts: Sequence[_ProgramFacts], room: int) -> str:
    """Return the label of a program as it was opened, in about `room` characters."""
    namesakes = [other for other in all_facts if other.file_name == facts.file_name]
    same_file = [other for other in namesakes if other.folders == facts.folders]
    label = _shortened(_file_with_folders(facts, namesakes), room)
    if compiler := _compiler_if_it_differs(facts, same_file):
        label = f"{label}, {compiler}"
    if options := _options_that_differ(facts, same_file):
        label = f"{label} {_shortened(options, room - len(label) - 1)}"
    return label


def menu_labels(programs: Sequence[ChosenProgram]) -> list[str]:
    """Return a different label for each program: its file, and only what sets it apart.

    That may be its folder, its compiler, some of its options, or the number of an edit. Programs
    that differ in nothing of these, such as a file that was read again, are numbered.
    """
    facts_by_program = {original: _facts_of(original) for original in map(original_of, programs)}
    all_facts = list(facts_by_program.values())
    edit_numbers: dict[tuple[str, tuple[str, ...]], dict[object, int]] = {}
    times_used = Counter[str]()
    labels = []
    for program in programs:
        program_facts = facts_by_program[original_of(program)]
        ending = ""
        if isinstance(program, EditedSource):
            # The same text keeps its number, whichever command compiles it.
            numbers = edit_numbers.setdefault((program_facts.file_name, program_facts.folders), {})
            number = numbers.setdefault((program.text, program.language), len(numbers) + 1)
            ending = f", edit {number}"
        label = _label_of_original(program_facts, all_facts, _LONGEST_LABEL - len(ending)) + ending
        times_used[label] += 1
        labels.append(f"{label} ({times_used[label]})" if times_used[label] > 1 else label)
    return labels
