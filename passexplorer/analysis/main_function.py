"""Chooses the function that a run is shown by, and says what the run made of a function."""

from collections import Counter
from collections.abc import Collection

from passexplorer.analysis import assembly, inlining
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document, Kind
from passexplorer.support.markup import counted, list_briefly

# A function that is longer than this is no more interesting for it, and slower to show.
_MOST_INSTRUCTIONS_COUNTED = 300
_MOST_CANDIDATES = 24
# Reading more characters of assembly than this would hold the first screen up.
_MOST_ASSEMBLY_READ = 500_000
_WEIGHT_OF_A_LOOP = 3
_WEIGHT_OF_A_CALL = 2
# Of the functions that have this share of the highest interest, the first in the file is taken.
_SHARE_THAT_TIES = 2 / 3


def _counted_size(state: GlobalState) -> int:
    """A function's number of instructions, as far as it counts towards its interest."""
    return min(state.instructions, _MOST_INSTRUCTIONS_COUNTED)


def _interest(run: Recording, state: GlobalState, defined: Collection[int]) -> int:
    """How much there is to optimise in a function: its size, its loops and its calls."""
    interest = _counted_size(state)
    blocks = run.history.listing(state).blocks
    positions = {block.id: position for position, block in enumerate(blocks)}
    edges = ((block.id, target) for block in blocks for target, _ in block.successors)
    if any(positions[target] <= positions[source] for source, target in edges):
        interest *= _WEIGHT_OF_A_LOOP
    if any(callee in defined for callee in run.history.calls(state).values()):
        interest *= _WEIGHT_OF_A_CALL
    return interest


def main_function(run: Recording, names: Collection[str]) -> str | None:
    """The function to show first, of these or else of all; None if the module defines none.

    That is the one on which the run failed. Otherwise it is one that the run kept and changed, from
    the main file if possible. Among those only the input counts, so that a knob seldom moves it.
    """
    final = ModuleState(run, run.data.final_version).definitions
    failing = run.data.failing_step
    for name in failing.functions if failing else ():
        if name in final:
            return name
    initial = ModuleState(run, 1).definitions
    files = run.cached(SourceFiles)

    def has_changed(name: str) -> bool:
        return name not in initial or initial[name].fingerprint != final[name].fingerprint

    def is_in_main_file(name: str) -> bool:
        start = files.definition_of(name)
        return start is not None and files.locations.is_main(start.file.path)

    candidates = [name for name in final if name in names]
    if not candidates:
        return next((name for name in [*initial, *final] if name in names), next(iter(final), None))
    for is_preferred in (is_in_main_file, has_changed):
        candidates = list(filter(is_preferred, candidates)) or candidates
    # A log may only come to a function after its first step.
    states = {name: initial.get(name, final[name]) for name in candidates}
    largest = sorted(states, key=lambda name: -_counted_size(states[name]))[:_MOST_CANDIDATES]
    defined = {state.entity for state in initial.values()}
    interests = {name: _interest(run, states[name], defined) for name in largest}
    enough = _SHARE_THAT_TIES * max(interests.values())
    return next(name for name in candidates if interests.get(name, -1) >= enough)


def hosts_of(run: Recording, function: str) -> list[str]:
    """The other functions that a function was inlined into, in step order."""
    history = run.history
    entities = history.entities_named(function)
    first_states = (history.life(entity)[0][0] for entity in entities)
    is_kept = inlining.definition_at(history, function, run.data.final_version) is not None
    # Following the inliner is slow on a large run, and most functions that stay have no caller.
    if is_kept and not any(history.callers(state.entity, state.version) for state in first_states):
        return []
    hosts = (
        inlined.caller.name
        for inlined in inlining.inlinings(run)
        if inlined.caller.entity not in entities
        and any(callee.entity in entities for callee in inlined.callees)
    )
    return list(dict.fromkeys(hosts))


def _assembly_sizes(run: Recording) -> Counter[str | None]:
    """How many instructions each function has in the run's assembly."""
    return Counter(line.function for line in run.cached(assembly.rows_of) if line.is_instruction)


def _machine_size(run: Recording, last: GlobalState) -> str:
    """Words for the size of a function's assembly; or of its MIR, with its pseudo instructions."""
    length = sum(map(len, run.data.texts(Document.ASSEMBLY)))
    if 0 < length <= _MOST_ASSEMBLY_READ and (size := run.cached(_assembly_sizes)[last.name]):
        return f"{size:,} in assembly"
    return f"{last.instructions:,} in MIR"


def outcome_of(run: Recording, function: str) -> list[str]:
    """Phrases that say what became of a function: its sizes, and if it was inlined or deleted."""
    data = run.data
    first, final, last = (
        inlining.definition_at(run.history, function, version)
        for version in (1, data.final_version, data.last_version)
    )
    phrases = []
    if first and final:
        phrases.append(f"{first.instructions:,} → {counted(final.instructions, 'instruction')}")
    elif first:
        phrases.append(f"{counted(first.instructions, 'instruction')} at the start")
    elif final:
        phrases.append(f"{counted(final.instructions, 'instruction')} at the end")
    if last and final and last.kind == Kind.MACHINE and final.kind != Kind.MACHINE:
        phrases.append(_machine_size(run, last))
    if hosts := hosts_of(run, function):
        phrases.append(f"inlined into {list_briefly(hosts)}")
    if not final:
        phrases.append("gone by the end")
    if failing := data.failing_step:
        phrases.append(f"then {failing.name} failed")
    elif not data.is_complete:
        phrases.append("then the run failed")
    return phrases
