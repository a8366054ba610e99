"""Says what `unblock` cannot search, since a pass that does not run refuses nothing."""

import re

from passexplorer.analysis.symbols import in_words
from passexplorer.store.data import TraceData
from passexplorer.support.markup import list_briefly
from passexplorer.unblocking.baselines import Baseline

# With -ffat-lto-objects too, the code that an LTO link takes is not the code in the trace.
_BEFORE_THE_LINK = re.compile(r"\b(thin|fat)?lto-pre-link<")
_STOPS_BEFORE_THE_LINK = (
    "This trace stops before the link, since the build uses link-time optimisation. LLVM inlines "
    "and optimises again there, also across files, so it may yet do what is missed here. To "
    "search code that is final, build without -flto, or without lto in Cargo.toml."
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
            f"The vectoriser did not consider the loops of {_list_names(passed_over)}: it is off, "
            "as it is at -O1 and -Oz and with -fno-vectorize. Run at -O2 to see what it misses."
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
