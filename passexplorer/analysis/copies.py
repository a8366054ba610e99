"""Follows an instruction to the copies that passes make of it, and back.

Cloning is not recorded, so it is inferred, and only at the steps of passes that clone.
"""

from collections import defaultdict
from typing import NamedTuple

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.cloning import Item, Items, Matcher, kind_of
from passexplorer.analysis.inlining import inlinings
from passexplorer.analysis.module_state import ModuleState
from passexplorer.ir.listing import Listing
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import progress, tick

_CLONE_BLOCKS = (
    *("loop-unroll", "loop-unroll-full", "loop-unroll-and-jam", "loop-rotate"),
    *("simple-loop-unswitch", "loop-versioning", "loop-versioning-licm", "loop-distribute"),
    *("loop-bound-split", "loop-load-elim", "irce", "jump-threading", "dfa-jump-threading"),
    *("callsite-splitting", "chr"),
)
# The clone of f is called "f." and more.
_CLONE_FUNCTIONS = ("ipsccp", "coro-split")


class Copy(NamedTuple):
    """An instruction that a step made by copying, or the one that it copied."""

    step: int
    version: int  # after the step for a copy, and before it for an original
    function: str
    key: int  # its id
    text: str


class _Cloning(NamedTuple):
    """A step that may have put copies in a function."""

    before: int  # versions of the module
    after: int
    target: GlobalState
    sources: tuple[GlobalState, ...]
    calls: frozenset[int] = frozenset()  # those that it inlined


def _function_cloned(run: Recording, clone: str, version: int) -> GlobalState | None:
    while clone := clone.rpartition(".")[0]:
        for each in run.history.states(run.history.entities_named(clone), version):
            if each.kind == Kind.DEFINITION:
                return each
    return None


class _Index:
    """A run's clonings, in order, by the ids of the functions that they are from and to."""

    def __init__(self, run: Recording) -> None:
        history, authors, found = run.history, run.cached(Authors), []
        for each in inlinings(run):
            sources = (*dict.fromkeys(each.calls.values()), *each.nested)
            found.append(
                _Cloning(each.before, each.after, each.caller, sources, frozenset(each.calls))
            )
        for before, after in authors.spans(_CLONE_BLOCKS + _CLONE_FUNCTIONS):
            tick()
            for target in {each.entity: each for each in history.between(before, after)}.values():
                source = history.state(target.entity, before)
                if authors.name(after) in _CLONE_FUNCTIONS:
                    source = None if source else _function_cloned(run, target.name, before)
                if source and source.kind == target.kind == Kind.DEFINITION:
                    found.append(_Cloning(before, after, target, (source,)))
        self.sources: defaultdict[int, list[_Cloning]] = defaultdict(list)
        self.targets: dict[tuple[int, int], _Cloning] = {}
        for cloning in found:
            self.targets[cloning.target.entity, cloning.after] = cloning
            for source in cloning.sources:
                self.sources[source.entity].append(cloning)


def _items(run: Recording) -> Items:
    return Items(ModuleState(run, run.data.last_version).locations)


def _keys(listing: Listing) -> set[int]:
    return {each.id for block in listing.blocks for each in block.instructions}


def _new(run: Recording, cloning: _Cloning) -> list[Item]:
    """The instructions that the step made."""
    history, target = run.history, cloning.target
    was = history.listing(history.state(target.entity, cloning.before) or cloning.sources[0])
    now = history.listing(target)
    return run.cached(_items).of(target.entity, now, _keys(now) - _keys(was))


def _pairs(run: Recording, cloning: _Cloning) -> list[tuple[Copy, Copy]]:
    """Each original, and its copy."""
    history, items, target = run.history, run.cached(_items), cloning.target
    if not (new := run.cached(_new, cloning)):
        return []
    originals = [
        i for each in cloning.sources for i in items.of(each.entity, history.listing(each))
    ]
    host = history.state(target.entity, cloning.before)
    calls = items.of(target.entity, history.listing(host), set(cloning.calls)) if host else []
    names = {each.entity: each.name for each in cloning.sources}
    step = run.cached(Authors).step(cloning.after) or 0

    def described(item: Item, version: int, function: str) -> Copy:
        return Copy(step, version, function, item.key, item.text)

    return [
        (
            described(old, cloning.before, names[old.entity]),
            described(copy, cloning.after, target.name),
        )
        for old, copy in Matcher(originals, new, calls).pairs()
    ]


def copies_of(run: Recording, function: str, key: int) -> list[Copy]:
    """The direct copies of one of a function's instructions, in the order of their steps."""
    found = list[Copy]()
    with progress("Looking for copies", "step") as report:
        for entity in run.history.entities_named(function):
            nodes = run.history.life(entity)[1]
            for count, cloning in enumerate(run.cached(_Index).sources.get(entity, [])):
                report(count)
                form = nodes.form(key, cloning.before)
                if form is None or form not in nodes.tree(entity, cloning.before):
                    continue
                # Most steps clone some other part of the function, which is quicker to tell.
                kind = kind_of(nodes.texts([form])[0])
                if any(each.kind == kind for each in run.cached(_new, cloning)):
                    found += (copy for old, copy in run.cached(_pairs, cloning) if old.key == key)
    return sorted(found, key=lambda each: each.version)


def original_of(run: Recording, function: str, key: int) -> Copy | None:
    """What one of a function's instructions is a direct copy of, if it is known to be one."""
    with progress("Looking for the original"):
        for entity in run.history.entities_named(function):
            states, nodes = run.history.life(entity)
            for delta in nodes.deltas((nodes.ids == key).nonzero()[0][:1]):
                if not 1 < states[delta].version <= run.data.last_version:
                    return None
                made = run.cached(Authors).end(states[delta].version)
                cloning = run.cached(_Index).targets.get((entity, made))
                pairs = run.cached(_pairs, cloning) if cloning else []
                return next((old for old, copy in pairs if copy.key == key), None)
    return None
