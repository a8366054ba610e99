"""Which functions were inlined into which, from the recorded calls; and why one is missing."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.authors import BETWEEN_STEPS, Authors
from passexplorer.store.history import GlobalState, History
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.support.markup import some
from passexplorer.tasks.progress import progress

INLINERS = ("inline", "always-inline", "module-inline", "sample-profile")


class Inlining(NamedTuple):
    """What one step inlined into one function."""

    before: int  # versions of the module
    after: int
    caller: GlobalState  # after the step
    calls: dict[int, GlobalState]  # each call that went, by id, and its callee before the step
    # What those callees call, where not all those calls came with them. Each was either inlined in
    # its turn, or in code that the arguments made dead.
    nested: list[GlobalState]
    callees: list[GlobalState]  # all that were certainly inlined


class Absence(NamedTuple):
    """Why a function is not defined, and the step that has to do with it."""

    text: str
    step: int | None


def _bodies(history: History, entities: list[int], version: int) -> dict[int, GlobalState]:
    states = history.states(dict.fromkeys(filter(None, entities)), version)
    return {each.entity: each for each in states if each.kind == Kind.DEFINITION}


def _inlining(history: History, before: int, after: int, caller: GlobalState) -> Inlining | None:
    if (earlier := history.state(caller.entity, before)) is None:
        return None
    old, new = history.calls(earlier), history.calls(caller)
    gone = {call: callee for call, callee in old.items() if call not in new}
    direct = _bodies(history, list(gone.values()), before)
    if not direct:
        return None
    arrived = Counter(callee for call, callee in new.items() if call not in old)
    times, expected = Counter(gone.values()), Counter[int]()
    sources, callees = list(direct.values()), dict(direct)
    for source in sources:
        for callee, count in Counter(history.calls(source).values()).items():
            expected[callee] += count * (times[source.entity] or 1)
        lacking = [callee for callee in expected if expected[callee] > arrived[callee]]
        sources += [
            each for each in _bodies(history, lacking, before).values() if each not in sources
        ]
    nested = sources[len(direct) :]
    # An inliner deletes what it has inlined, and not what has only lost its callers.
    callees |= {each.entity: each for each in nested if not history.state(each.entity, after)}
    calls = {call: direct[callee] for call, callee in gone.items() if callee in direct}
    return Inlining(before, after, caller, calls, nested, list(callees.values()))


def _inlinings(run: Recording) -> list[Inlining]:
    history, found = run.history, list[Inlining]()
    with progress("Following the inliner", "step") as report:
        for count, (before, after) in enumerate(run.cached(Authors).spans(INLINERS)):
            report(count)
            changed = [each.entity for each in history.between(before, after)]
            for caller in _bodies(history, changed, after).values():
                if inlining := _inlining(history, before, after, caller):
                    found.append(inlining)
    return found


def inlinings(run: Recording) -> list[Inlining]:
    """All of a run's, in order."""
    return run.cached(_inlinings)


def _definition(history: History, function: str, version: int) -> GlobalState | None:
    states = history.states(history.entities_named(function), version)
    return next((each for each in states if each.is_defined and each.name == function), None)


def _turns(run: Recording, function: str) -> Iterator[tuple[int, GlobalState, bool]]:
    """Each version at which a symbol gains or loses its definition, that, and whether it gains."""
    history, authors, old = run.history, run.cached(Authors), None
    lives = (history.life(entity)[0] for entity in history.entities_named(function))
    versions = {each.version for life in lives for each in life}
    for version in sorted({authors.end(v) for v in versions if v <= run.data.last_version}):
        new = _definition(history, function, version)
        if (state := new or old) and not (new and old):
            yield version, state, new is not None
        old = new


def _actor(run: Recording, version: int) -> str:
    authors = run.cached(Authors)
    step, name = authors.step(version), authors.name(version)
    return (
        f"LLVM, between steps, at step {step},"
        if name == BETWEEN_STEPS
        else f"step {step} ({name})"
    )


def _arrival(run: Recording, state: GlobalState, version: int) -> str:
    earlier = run.history.state(state.entity, run.cached(Authors).start(version))
    actor = _actor(run, version)
    if earlier and earlier.is_defined:
        return f"{state.name} is called {earlier.name} until {actor} renames it."
    return f"{state.name} is only defined later, when {actor} makes it."


def _loss(run: Recording, state: GlobalState, version: int) -> str:
    history, function, actor = run.history, state.name, _actor(run, version)
    now = history.state(state.entity, version)
    if now and now.is_defined:
        return f"{actor} renamed {function} to {now.name}."
    entities = history.entities_named(function)
    hosts = [
        each.caller.name
        for each in inlinings(run)
        if each.after <= version and any(callee.entity in entities for callee in each.callees)
        if each.caller.entity not in entities
    ]
    subject = "it" if hosts else function
    kinds = {each.kind for each in history.states(entities, version) if each.name == function}
    if Kind.VARIABLE in kinds:
        fate = f"{actor} made {subject} an alias"
    elif now or kinds:
        fate = f"{actor} removed the body of {function}, which left a declaration"
    else:
        fate = f"{actor} deleted {subject}"
    if hosts:
        return f"{function} was inlined into {some(hosts)}, and {fate}."
    if now or kinds:
        return f"{fate}."
    before = run.cached(Authors).start(version)
    callers = [each for each in history.callers(state.entity, before) if each.name != function]
    if not callers:
        is_recursive = state.entity in history.calls(state).values()
        return f"{fate}, which nothing {'else ' * is_recursive}called directly."
    if left := history.states((each.entity for each in callers), version):
        return f"{fate}, and {some(each.name for each in left)} no longer called it."
    return f"{fate}, along with {some(each.name for each in callers)}, which called it."


def absence(run: Recording, function: str, version: int) -> Absence | None:
    """Why a symbol is not defined at a version. None if it is, or if it never is."""
    if _definition(run.history, function, version):
        return None
    turns, authors = list(_turns(run, function)), run.cached(Authors)
    loss = next((each for each in reversed(turns) if each[0] <= version and not each[2]), None)
    arrival = next((each for each in turns if each[0] > version and each[2]), None)
    texts = [_loss(run, loss[1], loss[0])] if loss else []
    texts += [_arrival(run, arrival[1], arrival[0])] if arrival else []
    return Absence(" ".join(texts), authors.step(turn[0])) if (turn := loss or arrival) else None
