"""Hints on where a run departs from what the user's compiler, or the user's words, would do."""

import re
from collections.abc import Iterator

import numpy as np

from passexplorer.hints.hint import Hint, marked, ran
from passexplorer.ir import fragments, modules, portability
from passexplorer.pipeline import flags
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target, spelled_out
from passexplorer.pipeline.tool_options import WITHOUT_EFFECT
from passexplorer.programs import editing
from passexplorer.programs.program import Program
from passexplorer.runners.native import Execution
from passexplorer.runners.table import execute
from passexplorer.store.history import History
from passexplorer.support.markup import some
from passexplorer.toolchains import clang
from passexplorer.toolchains.commands import LLVM_MAJOR, STOPS_BEFORE_THE_LINK

# The compilers' arguments that act on their pipelines, and the passes that do the same by hand.
_ON_THE_PIPELINE = {
    r"-O\w*|-Copt-level=.*": "",
    r"-f(no-)?(tree-)?(slp-)?vectorize|-Cno-vectorize-.*": "",
    r"-funroll-loops|-f(no-)?loop-interchange|-fmerge-functions|-fsplit-cold-code": "",
    r"-flto.*|-ffat-lto-objects|-Clto.*|-fpass-plugin=.*|-Cpasses=.*": "",
    r"-[fZ]sanitizer?=.*(address|thread|memory|dataflow|type|numerical|realtime|local-bounds).*": (
        r"\w+san(-module)?|bounds-checking"
    ),
    r"-fsanitize-coverage=.*|-fsanitize=.*fuzzer.*": "sancov-module",
    r"-[fC](cs-)?profile-(instr-)?generate.*": "pgo-instr-gen|instrprof",
    r"-[fC]profile-use.*": "pgo-instr-use",
    r"-f(profile-sample-use|auto-profile).*": "sample-profile",
    r"--coverage|-fprofile-arcs|-ftest-coverage": "insert-gcov-profiling",
    r"-fmemory-profile.*": "memprof.*",
    r"-fveclib=.*": "inject-tli-mappings|replace-with-veclib",
}
# Those that the IR records, or that llc is told of.
_CARRIED = (
    r"-m(llvm|arch=.*|cpu=.*|tune=.*)|-Cllvm-args=.*"
    r"|-f(no-)?(pi[ce]|PI[CE]|(function|data)-sections)"
)
_SANITIZERS = {
    "asan": "address",
    "hwasan": "hwaddress",
    "msan": "memory",
    "tsan": "thread",
    "tysan": "type",
    "nsan": "numerical_stability",
    "rtsan": "realtime",
}


def notes(run: Execution) -> Iterator[Hint]:
    """What was assumed or left out as the program was read, and as the run was set up."""
    origin, build = run.program.origin, run.runner.build
    yield from map(
        Hint, (*origin.notes, *(build.notes if build else ()), *run.runner.planned.notes)
    )
    is_as_given = run.program.language == "llvm" and "attributes #" not in run.program.ir
    if is_as_given and (groups := fragments.missing_attribute_groups(run.program.ir)):
        yield Hint(
            f"The attributes {some(groups)} are not defined, so LLVM took them to be none. "
            "Passes may do otherwise on the whole module."
        )


def _compiled_again(program: Program, settings: Settings) -> tuple[Program, Settings]:
    return editing.compiled_afresh(program), settings


def _not_the_compilers(run: Execution) -> Iterator[Hint]:
    if not (build := run.runner.build):
        return
    compiler = build.command.compiler
    if run.runner.fallback_reason and not any(_compiled_for_another(run)):
        advice = ' For its own, give it the target in args, as in "-march=haswell".'
        yield Hint(
            f"This may not end in the code that {compiler} makes: {run.runner.fallback_reason}. "
            f"So LLVM {LLVM_MAJOR} ran the passes, as opt and llc would."
            + advice
            * (run.settings.target != Target() and compiler == "clang")
        )
    own = run.program.origin.build
    if run.runner.host and own and own.is_edited and run.data.pipeline == own.pipeline:
        yield Hint(
            f"The IR has been edited, so this is not the code that {compiler} makes of the source.",
            "Compile it again",
            _compiled_again,
        )
    if "pre-link" in build.pipeline and run.data.pipeline == build.pipeline:
        yield Hint(STOPS_BEFORE_THE_LINK)


def _apples_probes(run: Execution) -> Iterator[Hint]:
    triple = run.request.triple or modules.triple_of(run.program.ir)
    is_arm = portability.architecture_of(triple) == "aarch64"
    if run.settings.codegen and is_arm and portability.APPLES_PROBE in run.program.ir:
        yield Hint(
            "Only Apple's own LLVM knows its probe-stack attribute on Arm, so the back end ran "
            "without it. A function with a large frame lacks the call of __chkstk_darwin."
        )


def _overridden_arguments(run: Execution) -> Iterator[Hint]:
    own, build, pipeline = run.program.origin.build, run.runner.build, run.data.pipeline
    if not (own and build and run.runner.host) or pipeline == own.pipeline:
        return
    if build.is_edited:
        yield Hint(
            f"This is not the code that {own.command.compiler} makes at this level: its input is "
            f"the IR that was made for {own.pipeline}{', and then edited' * own.is_edited}.",
            "Compile it again",
            _compiled_again,
        )
        return
    # A preset is plainly in the place of a whole command's level.
    hides_level = not own.command.is_whole and own.pipeline[-3:] != pipeline[-3:]
    lost = re.compile(
        "-[fC](linker-plugin-)?lto.*" + r"|-O\w*|-Copt-level=.*" * hides_level
    ).fullmatch
    if words := " and ".join(filter(lost, own.command.args)):
        yield Hint(
            f"{pipeline} overrides {words} in args, whose pipeline is {own.pipeline}.",
            f"Run {own.pipeline}",
            lambda _, settings: (run.program, settings.replace(pipeline=own.pipeline)),
        )


def _idle_arguments(run: Execution) -> Iterator[Hint]:
    if not (own := run.program.origin.build):
        return
    for name in filter(WITHOUT_EFFECT.__contains__, map(flags.name_of, own.llvm_flags)):
        yield Hint(f"LLVM's -{name} has no effect here: it {WITHOUT_EFFECT[name]}.")
    if run.runner.host:
        return
    idle = [
        word
        for pattern, passes in _ON_THE_PIPELINE.items()
        for word in filter(re.compile(pattern).fullmatch, own.command.args)
        if not (passes and ran(run, passes))
    ]
    # -O0 acts through optnone, and a recorded command always has a level.
    idle = [
        w for w in idle if w != "-O0" and not (own.command.is_whole and re.match("-O|-Copt", w))
    ]
    if idle:
        yield Hint(
            f"These passes leave nothing for {' and '.join(dict.fromkeys(idle))} to act on: that "
            f"shapes the pipeline that {own.command.compiler} builds itself, {own.pipeline}.",
            f"Run {own.pipeline}",
            lambda program, settings: (program, settings.replace(pipeline=own.pipeline)),
        )


def _back_end_arguments(run: Execution) -> Iterator[Hint]:
    """Most arguments act through the IR, and there is no list of those that do not."""
    build = run.runner.build
    if build and run.settings.codegen and not (run.runner.host or run.runner.fallback_reason):
        is_known = re.compile("|".join([*_ON_THE_PIPELINE, _CARRIED])).fullmatch
        if unsure := [w for w in build.command.args if re.match("-[fmC]", w) and not is_known(w)]:
            yield Hint(
                f"This assembly is llc's, not {build.command.compiler}'s. What the IR does not "
                f"record of {some(unsure)} is lost."
            )


def _lacking_attributes(run: Execution) -> Iterator[Hint]:
    if run.runner.host and not run.runner.host.is_edited:
        return

    def hint(text: str, *names: str) -> Hint:
        return Hint(text, f"Add {names[-1]}", lambda p, s: (editing.with_attributes(p, *names), s))

    levels = {each for named in run.plan.named_pipelines() for each in named.parameters}
    for level, names in (("Os", ["optsize"]), ("Oz", ["optsize", "minsize"])):
        if level in levels and not marked(run, names[-1]):
            yield hint(
                f"No function has {names[-1]}, which clang -{level} adds, and which is what most "
                "passes go by. Without it this is much like O2.",
                *names,
            )
    for name, kind in _SANITIZERS.items():
        if ran(run, name) and not marked(run, attribute := f"sanitize_{kind}"):
            yield hint(
                f"{name} checks only functions that have the attribute {attribute}, and none has. "
                f"clang adds it with -fsanitize={kind.partition('_')[0]}.",
                attribute,
            )


def _compiled_for_another(run: Execution) -> Iterator[Hint]:
    triple = spelled_out(run.settings.target)[0]
    if not triple or run.program.language in ("llvm", "rust", "python"):
        return
    modules_ = (run.program.ir, History(run.data).preamble(1))
    own, now = (modules.triple_of(each).partition("-")[0] for each in modules_)
    if own and now and own != now:
        flag = f"--target={triple}"
        yield Hint(
            f"clang compiled this for {own}, whose type sizes and ways of passing arguments it "
            f'keeps. For those of {now}, load it with args=["{flag}"].',
            f"Compile for {now}",
            lambda p, settings: (editing.edited(p, p.source, p.language, flag), settings),
        )


def departures(run: Execution) -> Iterator[Hint]:
    """Those that take no further run."""
    for each in (
        _not_the_compilers,
        _apples_probes,
        _overridden_arguments,
        _idle_arguments,
        _back_end_arguments,
        _lacking_attributes,
        _compiled_for_another,
    ):
        yield from each(run)


def failing_command(run: Execution) -> Iterator[Hint]:
    """A pass's warning is only printed here, where -Werror would stop the user's own compile."""
    build, origin = run.runner.build, run.program.origin
    if not (build and run.runner.host and b"warning: " in run.data.output):
        return
    has_fatal_warnings = any(word.startswith("-Werror") for word in build.command.args)
    if has_fatal_warnings and not (build.is_edited or origin.received):
        printed = clang.printed_by_whole_compile(build, run.settings.limits)
        if note := clang.note_on_fatal_warnings(printed):
            yield Hint(note)


def _is_same(one: Execution, other: Execution) -> bool:
    ours, theirs = one.data, other.data
    fields = ["signature", "changed", "skipped", "version_after"]
    return (
        ours.output == theirs.output
        and np.array_equal(ours.steps[fields], theirs.steps[fields])
        and np.array_equal(ours.document_bytes, theirs.document_bytes)
    )


def idle_flags(run: Execution) -> Iterator[Hint]:
    """LLVM takes thousands of options, whether or not anything will read them. So each is tried."""
    # A check that passes leaves no sign.
    given = [f for f in run.settings.flags if "verif" not in flags.name_of(f)]
    # This one is ours, to keep opt's options from llc.
    given = [flag for flag in given if flags.name_of(flag) != "not-for-llc"]
    # A saved trace has these in the place of its compiler's options.
    if run.program.origin.received:
        given = [flag for flag in given if flags.name_of(flag) not in flags.FOR_THE_BACK_END]
    if not (given and run.data.is_complete):
        return

    def is_needless(*dropped: str) -> bool:
        kept = tuple(flag for flag in run.settings.flags if flag not in dropped)
        return _is_same(run, execute(run.program, run.settings.replace(flags=kept)))

    idle = given if is_needless(*given) else [f for f in given if given[1:] and is_needless(f)]
    if idle:
        rest = "" if run.settings.codegen else " An option of the back end's needs codegen=True."
        yield Hint(
            f"The run is the same without {' or '.join(idle)}: no pass that ran made use of "
            f"{'it' if len(idle) == 1 else 'them'} on this program.{rest}"
        )
