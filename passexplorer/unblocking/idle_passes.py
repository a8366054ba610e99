"""Says what `unblock` cannot search, since a pass that does not run refuses nothing."""

import re
from collections.abc import Iterator

from passexplorer.analysis.symbols import in_words
from passexplorer.store.data import TraceData
from passexplorer.support.markup import list_briefly
from passexplorer.unblocking.baselines import Baseline

# With -ffat-lto-objects too, the code that an LTO link takes is not the code in the trace.
_BEFORE_THE_LINK = re.compile(r"\b(thin|fat)?lto-pre-link<\w+>(?!,(thin)?lto<)")
_LEVEL_WITHOUT_VECTORISER = re.compile(r"<(O1|Oz)>")
_FLAG_AGAINST_VECTORISER = re.compile(r"--?vectorize-loops=(false|0)")
_ONLY_WHEN_FORCED = re.compile(r"[<;]vectorize-forced-only")
_STOPS_BEFORE_THE_LINK = (
    "This trace stops before the link, since the build uses link-time optimisation. LLVM inlines "
    "and optimises again there, also across files, so it may yet do what is missed here. To "
    "search code that is final, give px.record the command that links."
)


def _functions_given_to(data: TraceData, *passes: str) -> set[str]:
    """Return the functions that any of some passes ran on. A run on several at once gives ""."""
    steps = data.steps[~data.steps["skipped"]]
    functions: set[str] = set()
    for name in passes:
        if name in data.strings:
            numbers = steps["function"][steps["name"] == data.strings.index(name)]
            functions.update(data.strings[number] for number in numbers.tolist())
    return functions


def _list_names(functions: list[str]) -> str:
    return list_briefly(map(in_words, functions))


def _what_turns_vectoriser_off(baseline: Baseline) -> Iterator[tuple[str, str]]:
    """Yield each argument, knob, level or flag of a run that does so, and how to undo it."""
    settings, front_end = baseline.settings, baseline.program.front_end
    knob = settings.tuning.loop_vectorization
    typed = []
    if front_end and knob is not True:
        pattern = front_end.compiler.argument_patterns.obstacles.get("loop_vectorization")
        typed = [word for word in front_end.compilation.args if re.fullmatch(pattern or "", word)]
    if typed:
        yield f"because of {typed[-1]}", "leave that out"
    elif knob is False:
        yield "because of the knob loop_vectorization", "turn that on"
    if knob is None and (level := _LEVEL_WITHOUT_VECTORISER.search(str(settings.pipeline))):
        yield f"at {level[1]}", "run at O2"
    for flag in settings.flags:
        if _FLAG_AGAINST_VECTORISER.fullmatch(flag):
            yield f"because of the flag {flag}", "leave that out"
    if _ONLY_WHEN_FORCED.search(str(settings.pipeline)):
        yield "because of its parameter vectorize-forced-only", "leave that out"


def _why_vectoriser_is_off(baseline: Baseline) -> str:
    """Return the end of a sentence that says what turned the vectoriser off, and what to do."""
    reasons = list(_what_turns_vectoriser_off(baseline))
    if not reasons:
        return "it is off. Turn on the knob loop_vectorization to see what it misses."
    causes = " and ".join(cause for cause, _ in reasons)
    remedies = " and ".join(dict.fromkeys(remedy for _, remedy in reasons))
    return f"it is off {causes}. To see what it misses, {remedies}."


def caveats_on_idle_passes(baseline: Baseline, functions: list[str]) -> list[str]:
    """Return sentences on the loops, loads and calls in some functions that no pass looked at."""
    misses, data, pipeline = baseline.misses, baseline.recorded, str(baseline.settings.pipeline)
    defined = [name for name in functions if misses.is_defined(name)]
    seen_by_vectoriser = _functions_given_to(data, "loop-vectorize")
    with_unseen_loops = [
        name
        for name in defined
        if name not in seen_by_vectoriser and misses.instructions_in_loops(name)
    ]
    caveats = []
    if _BEFORE_THE_LINK.search(pipeline):
        caveat = _STOPS_BEFORE_THE_LINK
        if with_unseen_loops and not seen_by_vectoriser and "<O0>" not in pipeline:
            caveat += (
                " The vectoriser runs only at the link, so the loops of "
                f"{_list_names(with_unseen_loops)} were not searched."
            )
            with_unseen_loops = []
        caveats.append(caveat)
    if passed_over := [name for name in defined if name in misses.functions_with_vectoriser_off]:
        caveats.append(
            f"The vectoriser did not consider the loops of {_list_names(passed_over)}: "
            f"{_why_vectoriser_is_off(baseline)}"
        )
    unseen_by_pass = {"loop-vectorize": with_unseen_loops}
    if not _functions_given_to(data, "licm", "lnicm"):
        unseen_by_pass["licm"] = [name for name in defined if misses.loads_in_loops(name)]
    if not _functions_given_to(data, "inline", "module-inline"):
        unseen_by_pass["inline"] = [name for name in defined if misses.call_chains(name)]
    idle = [f"{name} on {_list_names(unseen)}" for name, unseen in unseen_by_pass.items() if unseen]
    if idle:
        caveats.append(
            f"A pass that does not run misses nothing, and these did not: {'; '.join(idle)}. "
            "They run at -O2, on functions that are not optnone."
        )
    return caveats
