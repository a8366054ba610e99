"""Says in words how the inputs of two runs differ. It goes by the runs, not by any control."""

import dataclasses
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import Error
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.commands import cpu_of_command
from passexplorer.programs.program import Program
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import list_briefly

# A longer pipeline is not quoted whole.
_LONGEST_PIPELINE = 40


def _value_in_words(value: object) -> str:
    """A setting's value, as a control shows it."""
    if value is None or value == "":
        return "default"
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value)


def _words_changed(old: Sequence[str], new: Sequence[str], what: str) -> Iterator[str]:
    """Yield phrases on the options or names that were added to a list, or taken from it."""
    # A word may be there more than once, as a pass is in a pipeline.
    added = list((Counter(new) - Counter(old)).elements())
    removed = list((Counter(old) - Counter(new)).elements())
    if len(added) == len(removed) == 1:
        yield f"{removed[0]} → {added[0]}"
        return
    if added:
        yield f"{list_briefly(added)} added to {what}"
    if removed:
        yield f"{list_briefly(removed)} removed from {what}"
    if not added and not removed and list(old) != list(new):
        yield f"{what} rearranged"


def _passes_of(pipeline: str | tuple[str, ...]) -> list[str]:
    """The parts of a pipeline that lie between its outermost commas."""
    text = pipeline if isinstance(pipeline, str) else ",".join(pipeline)
    passes = [""]
    depth = 0
    for character in text:
        if character in "(<":
            depth += 1
        elif character in ")>":
            depth -= 1
        if character == "," and not depth:
            passes.append("")
        else:
            passes[-1] += character
    return [name.strip() for name in passes if name.strip()]


def _pipeline_changes(old: Settings, new: Settings) -> Iterator[str]:
    """Yield phrases on how two pipelines differ."""
    old_passes = _passes_of(old.pipeline)
    new_passes = _passes_of(new.pipeline)
    if old_passes == new_passes:
        return
    differing = [name for name, _ in Counter(old_passes).items() ^ Counter(new_passes).items()]
    if any(len(name) > _LONGEST_PIPELINE for name in differing):
        yield "the pipeline"
    elif old_passes and new_passes and set(old_passes).isdisjoint(new_passes):
        yield f"{list_briefly(old_passes)} → {list_briefly(new_passes)}"
    else:
        yield from _words_changed(old_passes, new_passes, "the pipeline")


def _field_changes(old: object, new: object, prefix: str = "") -> Iterator[str]:
    """Yield a phrase for each field in which two groups of knobs differ."""
    for name, new_value in vars(new).items():
        old_value = getattr(old, name)
        if old_value != new_value:
            yield f"{prefix}{name} {_value_in_words(old_value)} → {_value_in_words(new_value)}"


def _settings_changes(old: Settings, new: Settings) -> Iterator[str]:
    """Yield phrases on how two runs' settings differ, apart from the steps that they skip."""
    yield from _pipeline_changes(old, new)
    for field in dataclasses.fields(Settings):
        old_value = getattr(old, field.name)
        new_value = getattr(new, field.name)
        if old_value == new_value or field.name in ("pipeline", "skip"):
            continue
        if field.name == "codegen" and None in (old_value, new_value):
            yield f"the back end switched {'on' if new_value else 'off'}"
        elif dataclasses.is_dataclass(new_value):
            prefix = "the back end's " if isinstance(new_value, Codegen) else ""
            yield from _field_changes(old_value, new_value, prefix)
        elif isinstance(new_value, tuple):
            old_words = [*map(str, old_value)]
            new_words = [*map(str, new_value)]
            what = "followed functions" if field.name == "functions" else field.name
            if old_words == new_words:
                yield f"the code of {list_briefly(new_words)}"
            yield from _words_changed(old_words, new_words, f"the {what}")
        else:
            yield f"{field.name} {_value_in_words(old_value)} → {_value_in_words(new_value)}"


def _command_words(program: Program) -> list[str]:
    """The variables and the arguments that the user gave a program's compiler."""
    if program.front_end is None:
        return []
    command = program.front_end.compilation
    variables = [f"{name}={value}" for name, value in command.environment]
    return [shlex.quote(word) for word in (*variables, *command.args)]


def _with_cpu_named(settings: Settings, program: Program) -> Settings:
    """A copy of some settings that has the CPU of the program's command, unless they set one."""
    if settings.target.cpu or settings.target.triple:
        return settings
    target = dataclasses.replace(settings.target, cpu=cpu_of_command(program))
    return settings.replace(target=target)


def _switched_off(run: RecordedRun) -> dict[object, str]:
    """The steps that are switched off in a run, in words, under keys that hold in any run."""
    numbers = [number for number in run.data.switched_off if number < len(run.data.steps)]
    finders = [StepFinder.of(run.data, number) for number in numbers]
    return {(finder.texts, finder.earlier[-1][0]): str(finder) for finder in finders}


def _skip_changes(earlier: RecordedRun, later: RecordedRun) -> Iterator[str]:
    """Yield phrases on the steps that only one of two runs has switched off."""
    old = _switched_off(earlier)
    new = _switched_off(later)
    if off := [words for step, words in new.items() if step not in old]:
        yield f"{list_briefly(off)} switched off"
    if on := [words for step, words in old.items() if step not in new]:
        yield f"{list_briefly(on)} no longer switched off"


def causes_of_difference(earlier: RecordedRun, later: RecordedRun) -> list[str] | None:
    """Phrases such as "the source" and "loop_unrolling default → off", for all that differs.

    It is None if the settings of a run are not known, as those of a log are not.
    """
    try:
        old_program, new_program = earlier.runner.program, later.runner.program
        old_settings, new_settings = earlier.runner.settings, later.runner.settings
    except Error:
        return None
    causes = []
    if earlier.data.program != later.data.program:
        causes.append(f"{earlier.data.program} → {later.data.program}")
    elif earlier.data.source != later.data.source:
        causes.append("the source")
    if earlier.runner.name != later.runner.name:
        causes.append(f"{earlier.runner.name} → {later.runner.name}")
    elif old_program.front_end and new_program.front_end:
        old_compiler = old_program.front_end.compilation.version
        new_compiler = new_program.front_end.compilation.version
        causes += _words_changed([old_compiler], [new_compiler], "the compilers")
    if old_program.front_end and new_program.front_end:
        old_words, new_words = _command_words(old_program), _command_words(new_program)
        causes += _words_changed(old_words, new_words, "the command")
    if not causes and old_program.ir != new_program.ir:
        causes.append("the IR that the passes start from")
    if old_settings.target.cpu != new_settings.target.cpu:
        old_settings = _with_cpu_named(old_settings, old_program)
        new_settings = _with_cpu_named(new_settings, new_program)
    causes += _settings_changes(old_settings, new_settings)
    causes += _skip_changes(earlier, later)
    return causes
