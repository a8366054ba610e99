"""What `unblock` cannot search, since a pass that is off refuses nothing."""

import re

from passexplorer.analysis.symbols import in_words
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import some
from passexplorer.unblocking.misses import Misses

# With -ffat-lto-objects too, the code that an LTO link takes is not the code in the trace.
_BEFORE_THE_LINK = re.compile(r"\b(thin|fat)?lto-pre-link<")


def _functions_of(run: RecordedRun, *passes: str) -> set[str]:
    """Those that one of the passes ran on. One that runs on several at once gives ""."""
    steps, strings = run.data.steps, run.data.strings
    ran = steps[~steps["skipped"]]
    own = (
        ran["function"][ran["name"] == strings.index(each)] for each in passes if each in strings
    )
    return {strings[at] for functions in own for at in functions.tolist()}


def _named(functions: list[str]) -> str:
    return some(map(in_words, functions))


def unsearched(run: RecordedRun, functions: tuple[str, ...]) -> list[str]:
    """For `run.cached`. What these functions have that no pass looked at, in words."""
    misses, caveats = run.cached(Misses), []
    there = [name for name in functions if misses.is_there(name)]
    is_before_link = bool(_BEFORE_THE_LINK.search(run.data.pipeline))
    if is_before_link:
        caveats.append(
            "This trace stops before the link, since the build uses link-time optimisation. LLVM "
            "inlines and optimises again there, also across files, so it may yet do what is missed "
            "here. To search code that is final, build without -flto, or without lto in Cargo.toml."
        )
    if off := [name for name in there if name in misses.with_vectoriser_off]:
        caveats.append(
            f"The vectoriser did not consider the loops of {_named(off)}: it is off, as it is at "
            "-O1 and -Oz and with -fno-vectorize. Run at -O2 to see what it misses."
        )
    seen = _functions_of(run, "loop-vectorize")
    idle = {
        "loop-vectorize": [name for name in there if name not in seen and misses.in_loops(name)]
    }
    if not _functions_of(run, "licm", "lnicm"):
        idle["licm"] = [name for name in there if misses.loads(name)]
    if not _functions_of(run, "inline", "module-inline"):
        idle["inline"] = [name for name in there if misses.chains(name)]
    vectorises_later = is_before_link and not seen and "<O0>" not in run.data.pipeline
    if vectorises_later and (waiting := idle.pop("loop-vectorize")):
        caveats[0] += (
            f" The vectoriser runs only at the link, so the loops of {_named(waiting)} were "
            "not searched."
        )
    if said := [f"{name} on {_named(names)}" for name, names in idle.items() if names]:
        caveats.append(
            f"A pass that does not run misses nothing, and these did not: {'; '.join(said)}. "
            "They run at -O2, on functions that are not optnone."
        )
    return caveats
