"""Finds what put a mark that holds passes back, such as `noinline`, in a program's IR.

The source may ask for a mark, and so may an argument of the compiler or its level. An argument or
a level is blamed only if the run had it, and compiling without it leaves fewer marks.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError, RunError
from passexplorer.ir.names import NAME, name_of
from passexplorer.programs import sources
from passexplorer.runners.native import Execution
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import variants
from passexplorer.toolchains.compilation import Compilation, FrontEndOutput

_DEFINITION = re.compile(rf"^define [^@\n]*(@{NAME})\(.*\) [^#\n]*(#\d+)", re.MULTILINE)
_ATTRIBUTE_GROUP = re.compile(r"^attributes (#\d+) = \{(.*)\}$", re.MULTILINE)
_NO_UNROLLING_NODE = re.compile(r'^(!\d+) = !\{!"llvm\.loop\.unroll\.disable"\}', re.MULTILINE)
_NO_UNROLLING_PRAGMA = re.compile(
    r"^[ \t]*(#[ \t]*pragma\b.*\b(?:nounroll\b|unroll\(disable\)|unroll[ (]*[01]\b\)?))",
    re.MULTILINE,
)
# A level at which no compiler adds any of the marks.
_PLAIN_LEVEL = "O2"


class _Blame(NamedTuple):
    """What of a compiler's command put a mark in the IR."""

    # The arguments as the user typed them, and the level in words if the user did not type it.
    causes: list[str]
    # What has the mark even without those.
    still_marked: Counter[str]


def _functions_with(attribute: str, ir: str) -> Counter[str]:
    """Return the functions that a compiler's module defines with an attribute."""
    groups = {
        number for number, words in _ATTRIBUTE_GROUP.findall(ir) if attribute in words.split()
    }
    return Counter(name_of(name) for name, group in _DEFINITION.findall(ir) if group in groups)


def _loops_not_to_unroll(ir: str) -> Counter[str]:
    """Return how many loops of a compiler's module may not be unrolled, under one key."""
    node = _NO_UNROLLING_NODE.search(ir)
    return Counter(loops=len(re.findall(rf", {node[1]}\b", ir))) if node else Counter()


def _level_of(front_end: FrontEndOutput) -> str:
    """Return the level for which a front end compiled, such as "O2"."""
    return front_end.pipeline.rpartition("<")[2].removesuffix(">")


def _level_in_words(run: Execution, front_end: FrontEndOutput) -> str:
    """Say what chose the level of a run's input: the user's argument, or else what did."""
    given, level = run.program.front_end, _level_of(front_end)
    if not given or _level_of(given) != level:
        return f"the level of this pipeline, {level}"
    pattern = given.compiler.argument_patterns.level
    if typed := [word for word in given.compilation.args if re.fullmatch(pattern, word)]:
        return typed[-1]
    return f"{given.compiler.name}'s default level, {level}"


def _without(compilation: Compilation, unwanted: list[str]) -> Compilation:
    """Return a compilation without some arguments, or the -Xclang that passes any of them on."""
    kept: list[str] = []
    for word in compilation.args:
        if word not in unwanted:
            kept.append(word)
        elif kept and kept[-1].startswith("-X"):
            kept.pop()
    return compilation.replace(args=tuple(kept))


def _blame(
    run: Execution, mark: str, adding_level: str, marked_in: Callable[[str], Counter[str]]
) -> _Blame | None:
    """Return what of the command put a mark in a run's input; None if nothing is seen to have.

    `adding_level` is the level at which a compiler may add the mark unasked.
    """
    program = run.runner.input
    front_end = program.front_end
    if not front_end:
        return None
    compilation, limits = front_end.compilation, run.settings.limits
    pattern = front_end.compiler.argument_patterns.obstacles.get(mark)
    arguments = [word for word in compilation.args if pattern and re.fullmatch(pattern, word)]
    is_at_adding_level = _level_of(front_end) == adding_level
    if not (arguments or is_at_adding_level):
        return None
    causes = list(dict.fromkeys(arguments))
    try:
        plain = _without(compilation, arguments)
        if is_at_adding_level:
            causes.append(_level_in_words(run, front_end))
            plain = variants.at_level(plain, _PLAIN_LEVEL, limits)
        trial = sources.compile_program(plain, program.name, limits, program.origin, front_end)
    except (InputError, RunError):
        return None
    marked, still_marked = marked_in(program.ir), marked_in(trial.ir)
    return _Blame(causes, marked & still_marked) if marked - still_marked else None


def _origin_of_attribute(blame: _Blame) -> str:
    """Return the sentence that says what put an attribute on functions."""
    origin = f"It comes from {' and '.join(blame.causes)}"
    if blame.still_marked:
        names = in_words(list_briefly(f"@{name}" for name in blame.still_marked))
        return f"{origin}, except on {names}."
    return f"{origin}."


def advice_on_optnone(run: Execution) -> str:
    """Return the sentences that say where a run's `optnone` comes from, and how to remove it."""
    advice = "Run program.without_optnone() instead, where program is px.load(...)."
    if blame := _blame(run, "optnone", "O0", lambda ir: _functions_with("optnone", ir)):
        return f"{_origin_of_attribute(blame)} {advice}"
    ir = run.runner.input.ir
    is_on_all = _functions_with("optnone", ir).total() == len(_DEFINITION.findall(ir))
    if not run.runner.input.front_end and is_on_all and '"clang version ' in ir:
        return f"clang puts it on every function when it does not optimise. {advice}"
    return advice


def advice_on_noinline(run: Execution) -> str:
    """Return the sentences that say where a run's `noinline` comes from, and how to remove it."""
    blame = _blame(run, "noinline", "O0", lambda ir: _functions_with("noinline", ir))
    if not blame:
        return "Remove the attribute."
    and_attribute = ", and remove the attribute" if blame.still_marked else ""
    return f"{_origin_of_attribute(blame)} Change the compiler's options{and_attribute}."


def advice_on_unrolling(run: Execution) -> str:
    """Return the sentences that say what forbids a run's unrolling, and how to allow it."""
    blame = _blame(run, "llvm.loop.unroll.disable", "O1", _loops_not_to_unroll)
    pragmas = list(dict.fromkeys(_NO_UNROLLING_PRAGMA.findall(run.program.source)))
    if not blame and not pragmas:
        return "Remove that metadata, or whatever in the source asks for it."
    if not blame:
        return f"The source has {list_briefly(pragmas)}: remove that."
    advice = f"It comes from {' and '.join(blame.causes)}. Change the compiler's options."
    if blame.still_marked and pragmas:
        return f"{advice} The source also has {list_briefly(pragmas)}."
    return advice
