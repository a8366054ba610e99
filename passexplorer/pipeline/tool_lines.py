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
_LISTED = "Pass Arguments:"
# These stand around opt and llc in a pipe, and change no IR.
_CONVERTERS = ("llvm-as", "llvm-dis", "cat")
_SWITCHED_OFF = ("0", "false", "False", "FALSE")


@dataclass
class Line:
    """What opt, llc, or the one piped into the other, were told."""

    inputs: list[str] = field(default_factory=list)
    passes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    codegen_level: int | None = None  # None if no code is generated
    notes: list[str] = field(default_factory=list)


def tool_of(word: str) -> str:
    """Which of opt and llc a command's first word is, or ""."""
    match = _TOOL.fullmatch(Path(word).name)
    return match[1] if match else ""


def _command(stage: Sequence[str]) -> list[str]:
    """Without lit's `not`, which expects a failure."""
    return list(itertools.dropwhile(("not", "--crash").__contains__, stage))


def has_tool(stages: Sequence[Sequence[str]]) -> bool:
    """Whether a pipe runs opt or llc."""
    return any(tool_of(words[0]) for words in map(_command, stages) if words)


def _options(words: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """The name and value of each. A word that is no option has no name."""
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


def _add_old_pass(line: Line, name: str, *, prints: bool) -> None:
    """One that is named as a flag, as before LLVM 13."""
    passes, note = names.for_old_line(name, prints=prints)
    line.passes += passes
    line.notes += [note] * bool(note)


def _read(tool: str, words: Sequence[str], line: Line) -> None:
    options = list(_options(words))
    given = {name for name, _ in options}
    if tool == "llc" and not given & {"run-pass", "passes", "p"}:
        line.codegen_level = 2
    for name, value in options:
        level = re.fullmatch(r"O([0-3sz])", f"{name}{value or ''}")
        if not name:
            line.inputs += [value] if value and value != "-" else []
        elif level and tool == "opt":
            line.passes.append(f"default<{level[0]}>")
        elif level and level[1].isdigit():
            line.codegen_level = None if line.codegen_level is None else int(level[1])
        elif name in ("passes", "p", "run-pass"):
            line.passes += [value] if value and value != "none" else []
        elif name in tool_options.NOT_SUPPORTED:
            raise PipelineError(f"-{name} is not supported. {tool_options.NOT_SUPPORTED[name]}.")
        elif name in tool_options.WITHOUT_EFFECT:
            line.notes.append(f"-{name} was left out: it {tool_options.WITHOUT_EFFECT[name]}.")
        elif name in tool_options.OUTPUT_FORMS:
            continue
        elif tool == "opt" and value is None and not _is_option(name, given):
            _add_old_pass(line, name, prints="analyze" in given)
        else:
            line.flags.append(f"-{name}" if value is None else f"-{name}={value}")


def _is_option(name: str, beside: set[str]) -> bool:
    """Whether a bare word of opt's is an option. If it is unknown, it is taken for a pass."""
    if name in tool_options.AS_SETTINGS or name in tool_options.AS_KNOBS:
        return True
    # opt takes no pass as a flag beside -passes.
    return bool(beside & {"passes", "p"}) or (flags.exists(name) and not names.is_pass(name))


def _kept_apart(of_opt: list[str], of_llc: list[str]) -> list[str]:
    """The flags of one run in which the optimiser and the back end each get only their own."""
    # These are not options by the time that LLVM is given them.
    handled = {*tool_options.AS_SETTINGS, *tool_options.AS_KNOBS, "allow-incomplete-ir"}
    joined = list(of_opt)
    if hidden := [name for name in map(flags.name_of, of_opt) if name not in handled]:
        joined.append(f"-{tool_options.NOT_FOR_LLC}={','.join(hidden)}")
    for flag in of_llc:
        if flags.name_of(flag) in handled:
            joined.append(flag)
        else:
            joined.append(f"-{tool_options.FOR_LLC}={flag}")
    return joined


def line_of(stages: Sequence[Sequence[str]]) -> Line:
    """What a pipe does as far as its last opt or llc."""
    line, last = Line(), ""
    commands = list(filter(None, map(_command, stages)))
    end = max(at for at, words in enumerate(commands) if tool_of(words[0]))
    for program, *words in commands[: end + 1]:
        tool, before = tool_of(program), len(line.flags)
        if not tool and Path(program).name.startswith(_CONVERTERS):
            line.inputs += (word for word in words if not word.startswith("-"))
            continue
        if not tool or last in (tool, "llc"):
            raise PipelineError(
                f"This line's {program} cannot be run. A trace is of one opt, one llc, or the one "
                "piped into the other. Save what comes before that as a file."
            )
        own = list(itertools.takewhile(lambda word: word not in shell.OPERATORS, words))
        if any(map(tool_of, words[len(own) :])):
            raise PipelineError(
                f"No shell is run, so the line cannot have {words[len(own)]}. Give one command."
            )
        _read(tool, own, line)
        if last:
            line.flags = _kept_apart(line.flags[:before], line.flags[before:])
        last = tool
    return line


def _pasted(text: str, *, on_mir: bool) -> Line | None:
    """The line that pipeline text is, if it is one."""
    if len(text) > MOST_CHARACTERS or not re.match(r"\s*(-|\S+\s)", text):
        return None
    is_listed = _LISTED in text
    text = _RUN.sub("", text.replace(_LISTED, " ").strip())
    try:
        stages = shell.stages_of(shell.words_of(text))
    except ValueError:
        return None
    if has_tool(stages):
        return line_of(stages)
    if len(stages) != 1 or not text.startswith("-"):
        return None
    # With no program's name, passes alone are ordinary pipeline text.
    given = [flags.name_of(word) for word in stages[0] if word.startswith("-")]
    others = (name for name in given if name not in ("passes", "p") and not names.is_pass(name))
    if is_listed or any(map(names.is_implicit, given)) or any(map(flags.is_of_a_tool, others)):
        return line_of([["llc" if on_mir else "opt", *stages[0]]])
    return None


def is_line(text: str) -> bool:
    """Whether pipeline text is a whole line. Raises `PipelineError` for one that is wrong."""
    return _pasted(text, on_mir=False) is not None


def _with_flags(settings: Settings, given: Sequence[str]) -> Settings:
    """Settings with these as their flags, but for those that are other settings."""
    kept = []
    for flag in given:
        name, value = flags.name_of(flag), flag.partition("=")[2]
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
            every = dict.fromkeys([*settings.plugins, plugins.resolve(value)])
            settings = settings.replace(plugins=tuple(every))
        else:
            new = value if setting == "aa_pipeline" else value not in _SWITCHED_OFF
            settings = settings.replace(**{setting: new})
    return settings.replace(flags=tuple(kept))


def applied(line: Line, settings: Settings) -> Settings:
    """Settings with a line's pipeline, and with its options before their own."""
    codegen = settings.codegen
    if line.codegen_level is not None:
        level = None if line.codegen_level == 2 else line.codegen_level
        codegen = dataclasses.replace(codegen or Codegen(), level=level)
    own = settings.replace(pipeline=",".join(line.passes), codegen=codegen)
    return _with_flags(own, list(dict.fromkeys([*line.flags, *settings.flags])))


def is_pasted(settings: Settings) -> bool:
    """Whether the pipeline is a whole line."""
    return isinstance(settings.pipeline, str) and is_line(settings.pipeline)


def expanded(settings: Settings, name: str, *, on_mir: bool) -> tuple[Settings, tuple[str, ...]]:
    """Settings with no pasted line in them, for the program of this name; and what was left out."""
    text = settings.pipeline
    if not (line := isinstance(text, str) and _pasted(text, on_mir=on_mir)):
        return _with_flags(settings, settings.flags), ()
    others = (each for each in line.inputs if Path(each).stem not in ("%s", Path(name).stem))
    unread = [f"The line names {each}, which was not read: it ran on {name}." for each in others]
    return applied(line, settings), (*line.notes, *unread)
