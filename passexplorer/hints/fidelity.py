"""Hints on where a run departs from what the user's compiler, or the user's words, would do."""

import re
from collections.abc import Iterator

import numpy as np

from passexplorer.hints import links
from passexplorer.hints.hint import Hint, functions_with_attribute, has_step_matching
from passexplorer.ir import fragments, modules, portability
from passexplorer.pipeline import flags
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target, spelled_out
from passexplorer.pipeline.tool_options import WITHOUT_EFFECT
from passexplorer.programs import editing
from passexplorer.programs.commands import cpu_option_of
from passexplorer.programs.program import Program
from passexplorer.runners.native import Execution
from passexplorer.runners.saved import MADE_BY_ANOTHER
from passexplorer.runners.table import execute
from passexplorer.store.history import History
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.installed import LLVM_MAJOR

# Each sanitizer's pass, and the end of the name of the attribute that it looks for.
_SANITIZERS = {
    "asan": "address",
    "hwasan": "hwaddress",
    "msan": "memory",
    "tsan": "thread",
    "tysan": "type",
    "nsan": "numerical_stability",
    "rtsan": "realtime",
}
_SIZE_ATTRIBUTES = {"Os": ["optsize"], "Oz": ["optsize", "minsize"]}


def notes(run: Execution) -> Iterator[Hint]:
    """Yield what was assumed or left out as the program was read, and as the run was set up."""
    program = run.program
    front_end = run.runner.input.front_end
    front_end_notes = front_end.notes if front_end else ()
    all_notes = (*program.origin.notes, *front_end_notes, *run.runner.planned.notes)
    for note in dict.fromkeys(all_notes):
        yield Hint(note, comes_first=note.startswith(MADE_BY_ANOTHER))
    if program.language != "llvm" or "attributes #" in program.ir:
        return
    if groups := fragments.missing_attribute_groups(program.ir):
        yield Hint(
            f"The attributes {list_briefly(groups)} are not defined, so LLVM took them to be none. "
            "Passes may do otherwise on the whole module."
        )


def _compile_again(program: Program, settings: Settings) -> tuple[Program, Settings]:
    """The fix that undoes the edits to a program's IR."""
    return editing.compile_again(program), settings


def _hint_on_stand_in(run: Execution, compiler: str) -> Hint:
    """Return the hint that our own LLVM ran the passes. Its fix gives the compiler the CPU."""
    text = (
        f"The built-in LLVM {LLVM_MAJOR} ran the passes, not {compiler}: "
        f"{run.runner.fallback_reason}. This may not end in the code that {compiler} makes."
    )
    triple, cpu, features = spelled_out(run.settings.target)
    given = run.program.front_end
    if not (cpu and given) or triple or features or given.is_edited or given.fallback_reason:
        return Hint(text, comes_first=True)
    argument = cpu_option_of(run.program) + cpu

    def compile_for_cpu(program: Program, settings: Settings) -> tuple[Program, Settings]:
        compiled = editing.with_source_edited(program, program.source, program.language, argument)
        return compiled, settings.replace(target=Target())

    text += f" For that, give {compiler} {argument} instead."
    return Hint(text, f"Use {argument}", compile_for_cpu, comes_first=True)


def _not_the_compilers_code(run: Execution) -> Iterator[Hint]:
    """Yield the reasons why a run of a compiler's pipeline may not end in that compiler's code."""
    front_end = run.runner.input.front_end
    if not front_end:
        return
    compiler = front_end.compiler
    if run.runner.fallback_reason and not any(_compiled_for_another_target(run)):
        yield _hint_on_stand_in(run, compiler.name)
    given = run.program.front_end
    if run.runner.host and given and given.is_edited and run.data.pipeline == given.pipeline:
        yield Hint(
            f"The IR has been edited, so this is not the code that {compiler.name} makes of the "
            "source.",
            "Compile it again",
            _compile_again,
        )
    yield from links.departures(run)


def _apple_stack_probes(run: Execution) -> Iterator[Hint]:
    """Yield a hint if the back end had to run without Apple's probe-stack attribute."""
    triple = run.request.triple or modules.triple_of(run.program.ir)
    is_arm = portability.architecture_of(triple) == "aarch64"
    if run.settings.codegen and is_arm and portability.APPLES_PROBE in run.program.ir:
        yield Hint(
            "Only Apple's own LLVM knows its probe-stack attribute on Arm, so the back end ran "
            "without it. A function with a large frame lacks the call of __chkstk_darwin."
        )


def _level_of(pipeline: str) -> str:
    """Return the level of a named pipeline, such as "O2" for default<O2>."""
    return pipeline.rpartition("<")[2].removesuffix(">")


def _overridden_arguments(run: Execution) -> Iterator[Hint]:
    """Yield a hint if the compiler ran another pipeline than the one that its arguments ask for."""
    given = run.program.front_end
    host = run.runner.host
    pipeline = run.data.pipeline
    if not (given and host) or pipeline == given.pipeline or links.leaves_link_out(run):
        return
    if host.is_edited:
        and_edited = ", and then edited" if given.is_edited else ""
        yield Hint(
            f"This is not the code that {given.compiler.name} makes at this level: its input is "
            f"the IR that was made for {given.pipeline}{and_edited}.",
            "Compile it again",
            _compile_again,
        )
        return
    patterns = given.compiler.argument_patterns
    overridden = patterns.link_time
    # A preset is plainly in the place of a whole command's level, so that needs no hint.
    if not given.compilation.is_whole and _level_of(given.pipeline) != _level_of(pipeline):
        overridden += f"|{patterns.level}"
    if args := [word for word in given.compilation.args if re.fullmatch(overridden, word)]:
        yield Hint(
            f"{pipeline} overrides {' and '.join(args)} in args, whose pipeline is "
            f"{given.pipeline}.",
            f"Run {given.pipeline}",
            lambda _, settings: (run.program, settings.replace(pipeline=given.pipeline)),
        )


def _arguments_without_effect(run: Execution) -> Iterator[Hint]:
    """Yield hints on the compiler's arguments that could not act on this run."""
    given = run.program.front_end
    if not given:
        return
    for name in map(flags.name_of, given.llvm_flags):
        if name in WITHOUT_EFFECT:
            yield Hint(f"LLVM's -{name} has no effect here: it {WITHOUT_EFFECT[name]}.")
    if run.runner.host or links.leaves_link_out(run):
        return
    patterns = given.compiler.argument_patterns
    args = given.compilation.args
    unused = []
    # A recorded command always has a level, and -O0 acts through optnone.
    if not given.compilation.is_whole:
        unused += [word for word in args if re.fullmatch(patterns.level, word) and word != "-O0"]
    for pattern, passes in patterns.pipeline.items():
        matching = [word for word in args if re.fullmatch(pattern, word)]
        if matching and not (passes and has_step_matching(run, passes)):
            unused += matching
    if unused:
        yield Hint(
            f"These passes leave nothing for {' and '.join(dict.fromkeys(unused))} to act on: that "
            f"shapes the pipeline that {given.compiler.name} builds itself, {given.pipeline}.",
            f"Run {given.pipeline}",
            lambda program, settings: (program, settings.replace(pipeline=given.pipeline)),
        )


def _arguments_unknown_to_llc(run: Execution) -> Iterator[Hint]:
    """Yield a hint on the compiler's arguments that our own back end may not have followed.

    Most arguments act through the IR, and there is no list of those that do not.
    """
    front_end = run.runner.input.front_end
    if not (front_end and run.settings.codegen) or run.runner.host or run.runner.fallback_reason:
        return
    patterns = front_end.compiler.argument_patterns
    accounted_for = "|".join([patterns.level, *patterns.pipeline, patterns.known_to_llc])
    doubtful = [
        word
        for word in front_end.compilation.args
        if re.fullmatch(patterns.code_generation, word) and not re.fullmatch(accounted_for, word)
    ]
    if doubtful:
        yield Hint(
            f"This assembly is llc's, not {front_end.compiler.name}'s. What the IR does not "
            f"record of {list_briefly(doubtful)} is lost."
        )


def _hint_to_add_attributes(text: str, *names: str) -> Hint:
    """Return a hint whose fix gives every function these attributes."""
    return Hint(
        text,
        f"Add {names[-1]}",
        lambda program, settings: (editing.with_attributes(program, *names), settings),
    )


def _missing_attributes(run: Execution) -> Iterator[Hint]:
    """Yield a hint for each level or sanitizer that ran without the attribute that it goes by."""
    if run.runner.host and not run.runner.host.is_edited:
        return
    levels = {level for named in run.plan.named_pipelines() for level in named.parameters}
    for level, names in _SIZE_ATTRIBUTES.items():
        if level in levels and not functions_with_attribute(run, names[-1]):
            yield _hint_to_add_attributes(
                f"No function has {names[-1]}, which clang -{level} adds, and which is what most "
                "passes go by. Without it this is much like O2.",
                *names,
            )
    for name, kind in _SANITIZERS.items():
        attribute = f"sanitize_{kind}"
        if has_step_matching(run, name) and not functions_with_attribute(run, attribute):
            yield _hint_to_add_attributes(
                f"{name} checks only functions that have the attribute {attribute}, and none has. "
                f"clang adds it with -fsanitize={kind.partition('_')[0]}.",
                attribute,
            )


def _architecture_of(ir: str) -> str:
    return modules.triple_of(ir).partition("-")[0]


def _compiled_for_another_target(run: Execution) -> Iterator[Hint]:
    """Yield a hint if C or the like was compiled for one architecture, and run for another."""
    triple = spelled_out(run.settings.target)[0]
    if not triple or run.program.language in ("llvm", "rust", "python"):
        return
    compiled_for = _architecture_of(run.program.ir)
    run_for = _architecture_of(History(run.data).preamble(1))
    if not (compiled_for and run_for) or compiled_for == run_for:
        return
    flag = f"--target={triple}"

    def compile_for_target(program: Program, settings: Settings) -> tuple[Program, Settings]:
        return editing.with_source_edited(program, program.source, program.language, flag), settings

    yield Hint(
        f"clang compiled this for {compiled_for}, whose type sizes and ways of passing arguments "
        f'it keeps. For those of {run_for}, load it with args=["{flag}"].',
        f"Compile for {run_for}",
        compile_for_target,
    )


def departures(run: Execution) -> Iterator[Hint]:
    """Yield the ways in which a run departs from the user's compiler. This runs nothing."""
    yield from _not_the_compilers_code(run)
    yield from _apple_stack_probes(run)
    yield from _overridden_arguments(run)
    yield from _arguments_without_effect(run)
    yield from _arguments_unknown_to_llc(run)
    yield from _missing_attributes(run)
    yield from _compiled_for_another_target(run)


def failing_command(run: Execution) -> Iterator[Hint]:
    """Yield a hint if a pass's warning, only printed here, would stop the user's own compile."""
    host = run.runner.host
    if not host or host.is_edited or run.program.origin.received:
        return
    if b"warning: " not in run.data.output:
        return
    if note := host.compiler.note_on_failing_command(host.compilation, run.settings.limits):
        yield Hint(note)


def _did_the_same(first: Execution, second: Execution) -> bool:
    """Whether two runs have the same steps, the same changes and the same output."""
    fields = ["signature", "changed", "skipped", "version_after"]
    return (
        first.data.output == second.data.output
        and np.array_equal(first.data.steps[fields], second.data.steps[fields])
        and np.array_equal(first.data.document_bytes, second.data.document_bytes)
    )


def _should_have_an_effect(run: Execution, flag: str) -> bool:
    """Whether the user would be surprised to find that a flag changed nothing."""
    name = flags.name_of(flag)
    # A verifier that finds nothing leaves no sign. -not-for-llc only keeps opt's options from llc.
    if "verif" in name or name == "not-for-llc":
        return False
    # A saved trace has these in the place of its compiler's options.
    return not (run.program.origin.received and name in flags.FOR_THE_BACK_END)


def idle_flags(run: Execution) -> Iterator[Hint]:
    """Yield a hint on the flags that changed nothing, which is found by running without them.

    LLVM takes thousands of options, whether or not anything will read them.
    """
    candidates = [flag for flag in run.settings.flags if _should_have_an_effect(run, flag)]
    if not (candidates and run.data.is_complete):
        return

    def is_same_without(*dropped: str) -> bool:
        kept = tuple(flag for flag in run.settings.flags if flag not in dropped)
        return _did_the_same(run, execute(run.program, run.settings.replace(flags=kept)))

    idle = []
    if is_same_without(*candidates):
        idle = candidates
    elif len(candidates) > 1:
        idle = [flag for flag in candidates if is_same_without(flag)]
    if idle:
        advice = "" if run.settings.codegen else " An option of the back end's needs codegen=True."
        yield Hint(
            f"The run is the same without {' or '.join(idle)}: no pass that ran made use of "
            f"{'it' if len(idle) == 1 else 'them'} on this program.{advice}"
        )
