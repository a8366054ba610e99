"""What `unblock` cannot search, since a pass that is off refuses nothing."""

from passexplorer.analysis.symbols import in_words
from passexplorer.markup import some
from passexplorer.queries.misses import Misses
from passexplorer.store.recording import Recording


def _functions_of(run: Recording, *passes: str) -> set[str]:
    """Those that one of the passes ran on. One that runs on several at once gives ""."""
    steps, strings = run.data.steps, run.data.strings
    ran = steps[~steps["skipped"]]
    own = (
        ran["function"][ran["name"] == strings.index(each)] for each in passes if each in strings
    )
    return {strings[at] for functions in own for at in functions.tolist()}


def _named(functions: list[str]) -> str:
    return some(map(in_words, functions))


def unsearched(run: Recording, functions: tuple[str, ...]) -> list[str]:
    """For `run.derived`. What these functions have that no pass looked at, in words."""
    misses, caveats = run.derived(Misses), []
    there = [name for name in functions if misses.is_there(name)]
    seen = _functions_of(run, "loop-vectorize")
    if off := [name for name in there if name in misses.with_vectoriser_off]:
        caveats.append(
            f"The vectoriser did not consider the loops of {_named(off)}: it is off, as it is at "
            "-O1 and -Oz and with -fno-vectorize. Run at -O2 to see what it misses."
        )
    idle = {
        "loop-vectorize": [name for name in there if name not in seen and misses.in_loops(name)]
    }
    if not _functions_of(run, "licm", "lnicm"):
        idle["licm"] = [name for name in there if misses.loads(name)]
    if not _functions_of(run, "inline", "module-inline"):
        idle["inline"] = [name for name in there if misses.chains(name)]
    if said := [f"{name} on {_named(own)}" for name, own in idle.items() if own]:
        caveats.append(
            f"A pass that does not run misses nothing, and these did not: {'; '.join(said)}. "
            "They run at -O2, on functions that are not optnone."
        )
    return caveats
