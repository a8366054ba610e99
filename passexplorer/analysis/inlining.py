"""Which functions were inlined into which, from the recorded calls; and why one is missing."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.authors import BETWEEN_STEPS, Authors
from passexplorer.store.history import GlobalState, History
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import progress

INLINERS = ("inline", "always-inline", "module-inline", "sample-profile")


class Inlining(NamedTuple):
    """What one step inlined into one function."""

    before: int  # versions of the module
    after: int
    caller: GlobalState  # after the step
    calls: dict[int, GlobalState]  # each call that went, by id, and its callee before the step
    # The functions that those callees call, if some of those calls did not arrive in the caller.
    # Such a call was either inlined in its turn, or was in code that the arguments made dead.
    nested: list[GlobalState]
    callees: list[GlobalState]  # all that were certainly inlined


class Absence(NamedTuple):
    """Why a function is not defined, and the step that has to do with it."""

    text: str
    step: int | None


def _bodies(history: History, entities: list[int], version: int) -> dict[int, GlobalState]:
    """The state at a version of each of these globals that is a function with a body, by id."""
    states = history.states(dict.fromkeys(filter(None, entities)), version)
    return {state.entity: state for state in states if state.kind == Kind.DEFINITION}


def inlining_into(
    history: History, before: int, after: int, caller: GlobalState
) -> Inlining | None:
    """What was inlined into a caller between two versions, or None if nothing was."""
    if (earlier := history.state(caller.entity, before)) is None:
        return None
    old, new = history.calls(earlier), history.calls(caller)
    gone = {call: callee for call, callee in old.items() if call not in new}
    direct = _bodies(history, list(gone.values()), before)
    if not direct:
        return None
    arrived = Counter(callee for call, callee in new.items() if call not in old)
    times_inlined = Counter(gone.values())
    # How many calls of each function would have arrived, had every body been copied whole.
    expected = Counter[int]()
    sources, callees = list(direct.values()), dict(direct)
    for source in sources:
        for callee, count in Counter(history.calls(source).values()).items():
            expected[callee] += count * max(times_inlined[source.entity], 1)
        lacking = [callee for callee in expected if expected[callee] > arrived[callee]]
        sources += [
            state for state in _bodies(history, lacking, before).values() if state not in sources
        ]
    nested = sources[len(direct) :]
    # An inliner deletes what it has inlined, and not what has only lost its callers.
    callees |= {state.entity: state for state in nested if not history.state(state.entity, after)}
    calls = {call: direct[callee] for call, callee in gone.items() if callee in direct}
    return Inlining(before, after, caller, calls, nested, list(callees.values()))


def _inlinings(run: Recording) -> list[Inlining]:
    """Find what each step of an inliner inlined into each function that it changed."""
    history = run.history
    results: list[Inlining] = []
    with progress("Following the inliner", "step") as report:
        for count, (before, after) in enumerate(run.cached(Authors).spans(INLINERS)):
            report(count)
            changed = [state.entity for state in history.between(before, after)]
            for caller in _bodies(history, changed, after).values():
                if inlining := inlining_into(history, before, after, caller):
                    results.append(inlining)
    return results


def inlinings(run: Recording) -> list[Inlining]:
    """Everything that the run inlined, in step order."""
    return run.cached(_inlinings)


def definition_at(history: History, function: str, version: int) -> GlobalState | None:
    """The state of the function that has this name and a body at a version, if there is one."""
    states = history.states(history.entities_named(function), version)
    return next((state for state in states if state.is_defined and state.name == function), None)


def _gains_and_losses_of_body(
    run: Recording, function: str
) -> Iterator[tuple[int, GlobalState, bool]]:
    """Yield (version, state, is_gained) each time that a function gains or loses its body."""
    history, authors = run.history, run.cached(Authors)
    old = None
    lives = (history.life(entity)[0] for entity in history.entities_named(function))
    versions = {state.version for life in lives for state in life}
    for version in sorted({authors.end(v) for v in versions if v <= run.data.last_version}):
        new = definition_at(history, function, version)
        if new and not old:
            yield version, new, True
        elif old and not new:
            yield version, old, False
        old = new


def _step_in_words(run: Recording, version: int) -> str:
    """Name the step that made a version, as the subject of a sentence."""
    authors = run.cached(Authors)
    step, name = authors.step(version), authors.name(version)
    if name == BETWEEN_STEPS:
        return f"LLVM, between steps, at step {step},"
    return f"step {step} ({name})"


def _explain_arrival(run: Recording, state: GlobalState, version: int) -> str:
    """A sentence that says which later step creates a function, or gives it its name."""
    earlier = run.history.state(state.entity, run.cached(Authors).start(version))
    actor = _step_in_words(run, version)
    if earlier and earlier.is_defined:
        return f"{state.name} is called {earlier.name} until {actor} renames it."
    return f"{state.name} is only defined later, when {actor} makes it."


def _explain_loss(run: Recording, state: GlobalState, version: int) -> str:
    """A sentence that says how a function lost its body or its name at a version."""
    history, function, actor = run.history, state.name, _step_in_words(run, version)
    now = history.state(state.entity, version)
    if now and now.is_defined:
        return f"{actor} renamed {function} to {now.name}."
    entities = history.entities_named(function)
    hosts = [
        inlining.caller.name
        for inlining in inlinings(run)
        if inlining.after <= version
        and any(callee.entity in entities for callee in inlining.callees)
        if inlining.caller.entity not in entities
    ]
    subject = "it" if hosts else function
    kinds = {
        namesake.kind for namesake in history.states(entities, version) if namesake.name == function
    }
    if Kind.VARIABLE in kinds:
        fate = f"{actor} made {subject} an alias"
    elif now or kinds:
        fate = f"{actor} removed the body of {function}, which left a declaration"
    else:
        fate = f"{actor} deleted {subject}"
    if hosts:
        return f"{function} was inlined into {list_briefly(hosts)}, and {fate}."
    if now or kinds:
        return f"{fate}."
    before = run.cached(Authors).start(version)
    callers = [
        caller for caller in history.callers(state.entity, before) if caller.name != function
    ]
    if not callers:
        is_recursive = state.entity in history.calls(state).values()
        return f"{fate}, which nothing {'else ' if is_recursive else ''}called directly."
    if left := history.states((caller.entity for caller in callers), version):
        return f"{fate}, and {list_briefly(caller.name for caller in left)} no longer called it."
    return f"{fate}, along with {list_briefly(caller.name for caller in callers)}, which called it."


def absence(run: Recording, function: str, version: int) -> Absence | None:
    """Explain why a function is not defined at a version. None if it is, or if it never is."""
    if definition_at(run.history, function, version):
        return None
    events = list(_gains_and_losses_of_body(run, function))
    losses = [(at, state) for at, state, is_gained in events if at <= version and not is_gained]
    arrivals = [(at, state) for at, state, is_gained in events if at > version and is_gained]
    if not losses and not arrivals:
        return None
    sentences = [_explain_loss(run, state, at) for at, state in losses[-1:]]
    sentences += [_explain_arrival(run, state, at) for at, state in arrivals[:1]]
    deciding_version, _ = losses[-1] if losses else arrivals[0]
    return Absence(" ".join(sentences), run.cached(Authors).step(deciding_version))
