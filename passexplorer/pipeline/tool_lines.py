"""Takes a pasted line of opt or llc apart, into a run's settings."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from passexplorer.errors import PipelineError
from passexplorer.pipeline import flags, names, plugins, tool_options
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.syntax import MOST_CHARACTERS
from passexplorer.support import shell

_TOOL = re.compile(r"%?(opt|llc)(-[\d.]+)?(\.exe)?")
_RUN = re.compile(r"^\W*RUN:\s*")
_PASS_LIST_HEADING = "Pass Arguments:"
# These stand around opt and llc in a pipe, and change no IR.
_CONVERTERS = ("llvm-as", "llvm-dis", "cat")
_SWITCHED_OFF = ("0", "false", "False", "FALSE")


@dataclass
class ToolLine:
    """The inputs, passes and options of an opt command, an llc command, or a pipe of the two."""

    inputs: list[str] = field(default_factory=list)
    passes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    codegen_level: int | None = None  # None if no code is generated
    notes: list[str] = field(default_factory=list)


def tool_of(word: str) -> str:
    """Returns "opt" or "llc" if a command's first word names that tool, or else ""."""
    match = _TOOL.fullmatch(Path(word).name)
    return match[1] if match else ""


def _without_not(stage: Sequence[str]) -> list[str]:
    """Returns a command without lit's leading `not`, which expects it to fail."""
    return list(itertools.dropwhile(lambda word: word in ("not", "--crash"), stage))


def has_tool(stages: Sequence[Sequence[str]]) -> bool:
    """Returns whether any command of a pipe is opt or llc."""
    return any(tool_of(words[0]) for words in map(_without_not, stages) if words)


def _options(words: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Yields each option's (name, value or None). A word that is no option has the name ""."""
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-") or word == "-":
            yield "", word
        elif "<" in name:
            yield word.lstrip("-"), None
        elif not equals and (name in tool_options.WITH_VALUES or flags.takes_value(name)):
            if (following := next(remaining, None)) is None:
                raise PipelineError(f"{word} needs a value.")
            yield name, following
        else:
            yield name, value if equals else None


def _add_old_pass(line: ToolLine, name: str, *, prints: bool) -> None:
    """Adds to the line a pass that is named as a flag, as it was before LLVM 13."""
    passes, note = names.for_old_line(name, prints=prints)
    line.passes += passes
    if note:
        line.notes.append(note)


def _read_command(tool: str, words: Sequence[str], line: ToolLine) -> None:
    """Adds to the line the inputs, passes and options in the words of one opt or llc command."""
    options = list(_options(words))
    option_names = {name for name, _ in options}
    if tool == "llc" and not option_names & {"run-pass", "passes", "p"}:
        line.codegen_level = 2
    for name, value in options:
        level = re.fullmatch(r"O([0-3sz])", f"{name}{value or ''}")
        if not name:
            if value and value != "-":
                line.inputs.append(value)
        elif level and tool == "opt":
            line.passes.append(f"default<{level[0]}>")
        elif level and level[1].isdigit():
            if line.codegen_level is not None:
                line.codegen_level = int(level[1])
        elif name in ("passes", "p", "run-pass"):
            if value and value != "none":
                line.passes.append(value)
        elif name in tool_options.NOT_SUPPORTED:
            raise PipelineError(f"-{name} is not supported. {tool_options.NOT_SUPPORTED[name]}.")
        elif name in tool_options.WITHOUT_EFFECT:
            line.notes.append(f"-{name} was left out: it {tool_options.WITHOUT_EFFECT[name]}.")
        elif name in tool_options.OUTPUT_FORMS:
            continue
        elif tool == "opt" and value is None and not _is_option(name, option_names):
            _add_old_pass(line, name, prints="analyze" in option_names)
        else:
            line.flags.append(f"-{name}" if value is None else f"-{name}={value}")


def _is_option(name: str, other_options: set[str]) -> bool:
    """Returns whether a `-name` with no value is an option of opt, and not a pass.

    `other_options` has the names of the command's other options. An unknown name counts as a pass.
    """
    if name in tool_options.AS_SETTINGS or name in tool_options.AS_KNOBS:
        return True
    # opt takes no pass as a flag beside -passes.
    return bool(other_options & {"passes", "p"}) or (flags.exists(name) and not names.is_pass(name))


def _merge_flags(of_opt: list[str], of_llc: list[str]) -> list[str]:
    """Merges the flags of opt and llc, marked so that each stage of a run gets only its own."""
    # These are not options by the time that LLVM is given them.
    handled = {*tool_options.AS_SETTINGS, *tool_options.AS_KNOBS, "allow-incomplete-ir"}
    joined = list(of_opt)
    if opt_names := [name for name in map(flags.name_of, of_opt) if name not in handled]:
        joined.append(f"-{tool_options.NOT_FOR_LLC}={','.join(opt_names)}")
    for flag in of_llc:
        if flags.name_of(flag) in handled:
            joined.append(flag)
        else:
            joined.append(f"-{tool_options.FOR_LLC}={flag}")
    return joined


def line_of(stages: Sequence[Sequence[str]]) -> ToolLine:
    """Reads the commands of a pipe, as far as its last opt or llc, into one ToolLine."""
    line = ToolLine()
    previous_tool = ""
    commands = list(filter(None, map(_without_not, stages)))
    end = max(index for index, words in enumerate(commands) if tool_of(words[0]))
    for program, *words in commands[: end + 1]:
        tool = tool_of(program)
        earlier_flags = len(line.flags)
        if not tool and Path(program).name.startswith(_CONVERTERS):
            line.inputs += (word for word in words if not word.startswith("-"))
            continue
        if not tool or previous_tool in (tool, "llc"):
            raise PipelineError(
                f"This line's {program} cannot be run. A trace is of one opt, one llc, or the one "
                "piped into the other. Save what comes before that as a file."
            )
        arguments = list(itertools.takewhile(lambda word: word not in shell.OPERATORS, words))
        if any(map(tool_of, words[len(arguments) :])):
            raise PipelineError(
                f"No shell is run, so the line cannot have {words[len(arguments)]}. "
                "Give one command."
            )
        _read_command(tool, arguments, line)
        if previous_tool:
            line.flags = _merge_flags(line.flags[:earlier_flags], line.flags[earlier_flags:])
        previous_tool = tool
    return line


def _parse_pasted(text: str, *, on_mir: bool) -> ToolLine | None:
    """Parses pipeline text as a pasted opt or llc line, or returns None if it is not one."""
    if len(text) > MOST_CHARACTERS or not re.match(r"\s*(-|\S+\s)", text):
        return None
    is_listed = _PASS_LIST_HEADING in text
    text = _RUN.sub("", text.replace(_PASS_LIST_HEADING, " ").strip())
    try:
        stages = shell.stages_of(shell.words_of(text))
    except ValueError:
        return None
    if has_tool(stages):
        return line_of(stages)
    if len(stages) != 1 or not text.startswith("-"):
        return None
    # With no program's name, passes alone are ordinary pipeline text.
    option_names = [flags.name_of(word) for word in stages[0] if word.startswith("-")]
    others = (
        name for name in option_names if name not in ("passes", "p") and not names.is_pass(name)
    )
    if (
        is_listed
        or any(map(names.is_implicit, option_names))
        or any(map(flags.is_of_a_tool, others))
    ):
        return line_of([["llc" if on_mir else "opt", *stages[0]]])
    return None


def is_line(text: str) -> bool:
    """Returns whether pipeline text is a pasted opt or llc line. A wrong one is a PipelineError."""
    return _parse_pasted(text, on_mir=False) is not None


def _with_flags(settings: Settings, new_flags: Sequence[str]) -> Settings:
    """Returns the settings with these flags. One such as -verify-each sets its setting instead."""
    kept = []
    for flag in new_flags:
        name = flags.name_of(flag)
        value = flag.partition("=")[2]
        if name in tool_options.AS_KNOBS:
            knob, is_on = tool_options.AS_KNOBS[name]
            values = {knob: is_on != (value in _SWITCHED_OFF)}
            settings = settings.replace(tuning=dataclasses.replace(settings.tuning, **values))
        elif name == "allow-incomplete-ir":
            # Loading has completed the IR, and says what that took, where LLVM would not.
            continue
        elif name not in tool_options.AS_SETTINGS:
            kept.append(flag)
        elif (setting := tool_options.AS_SETTINGS[name]) == "plugins":
            all_plugins = dict.fromkeys([*settings.plugins, plugins.resolve(value)])
            settings = settings.replace(plugins=tuple(all_plugins))
        else:
            setting_value = value if setting == "aa_pipeline" else value not in _SWITCHED_OFF
            settings = settings.replace(**{setting: setting_value})
    return settings.replace(flags=tuple(kept))


def apply_line(line: ToolLine, settings: Settings) -> Settings:
    """Returns the settings with a line's pipeline, and with its options before their flags."""
    codegen = settings.codegen
    if line.codegen_level is not None:
        level = None if line.codegen_level == 2 else line.codegen_level
        codegen = dataclasses.replace(codegen or Codegen(), level=level)
    with_pipeline = settings.replace(pipeline=",".join(line.passes), codegen=codegen)
    return _with_flags(with_pipeline, list(dict.fromkeys([*line.flags, *settings.flags])))


def is_pasted(settings: Settings) -> bool:
    """Returns whether the settings' pipeline is a pasted opt or llc line."""
    return isinstance(settings.pipeline, str) and is_line(settings.pipeline)


def expand_pasted_line(
    settings: Settings, name: str, *, on_mir: bool
) -> tuple[Settings, tuple[str, ...]]:
    """Turns any pasted line in the settings into plain settings, for the program `name`.

    It also returns notes on the parts of the line that were left out.
    """
    text = settings.pipeline
    line = _parse_pasted(text, on_mir=on_mir) if isinstance(text, str) else None
    if line is None:
        return _with_flags(settings, settings.flags), ()
    other_inputs = (path for path in line.inputs if Path(path).stem not in ("%s", Path(name).stem))
    unread = [
        f"The line names {path}, which was not read: it ran on {name}." for path in other_inputs
    ]
    return apply_line(line, settings), (*line.notes, *unread)
