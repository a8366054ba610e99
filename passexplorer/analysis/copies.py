"""Follows an instruction to the copies that passes make of it, and back.

Cloning is not recorded, so it is inferred, and only at the steps of passes that clone.
"""

from collections import defaultdict
from typing import NamedTuple

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.cloning import CloneMatcher, Evidence, EvidenceReader, kind_of
from passexplorer.analysis.inlining import inlinings
from passexplorer.analysis.module_state import ModuleState
from passexplorer.ir.listing import Listing
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import progress, tick

_PASSES_THAT_CLONE_BLOCKS = (
    *("loop-unroll", "loop-unroll-full", "loop-unroll-and-jam", "loop-rotate"),
    *("simple-loop-unswitch", "loop-versioning", "loop-versioning-licm", "loop-distribute"),
    *("loop-bound-split", "loop-load-elim", "irce", "jump-threading", "dfa-jump-threading"),
    *("callsite-splitting", "chr"),
)
# These clone whole functions. A clone of f has a name such as f.specialized.1.
_PASSES_THAT_CLONE_FUNCTIONS = ("ipsccp", "coro-split")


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
    """The function that a clone such as `f.specialized.1` was made from, going by its name."""
    while clone := clone.rpartition(".")[0]:
        for state in run.history.states(run.history.entities_named(clone), version):
            if state.kind == Kind.DEFINITION:
                return state
    return None


class _CloningIndex:
    """A run's clonings, in order, indexed by the functions that they copy from and into."""

    def __init__(self, run: Recording) -> None:
        history, authors = run.history, run.cached(Authors)
        clonings = []
        for inlining in inlinings(run):
            sources = (*dict.fromkeys(inlining.calls.values()), *inlining.nested)
            clonings.append(
                _Cloning(
                    inlining.before,
                    inlining.after,
                    inlining.caller,
                    sources,
                    frozenset(inlining.calls),
                )
            )
        cloning_passes = _PASSES_THAT_CLONE_BLOCKS + _PASSES_THAT_CLONE_FUNCTIONS
        for before, after in authors.spans(cloning_passes):
            tick()
            last_states = {state.entity: state for state in history.between(before, after)}
            for target in last_states.values():
                source = history.state(target.entity, before)
                if authors.name(after) in _PASSES_THAT_CLONE_FUNCTIONS:
                    source = None if source else _function_cloned(run, target.name, before)
                if source and source.kind == target.kind == Kind.DEFINITION:
                    clonings.append(_Cloning(before, after, target, (source,)))
        self.sources: defaultdict[int, list[_Cloning]] = defaultdict(list)
        self.targets: dict[tuple[int, int], _Cloning] = {}
        for cloning in clonings:
            self.targets[cloning.target.entity, cloning.after] = cloning
            for source in cloning.sources:
                self.sources[source.entity].append(cloning)


def _evidence_reader(run: Recording) -> EvidenceReader:
    """The reader of evidence that all of a run's clonings share, through `run.cached`."""
    return EvidenceReader(ModuleState(run, run.data.last_version).locations)


def _instruction_ids(listing: Listing) -> set[int]:
    """The ids of all the instructions in a function."""
    return {instruction.id for block in listing.blocks for instruction in block.instructions}


def _new_instructions(run: Recording, cloning: _Cloning) -> list[Evidence]:
    """The instructions that a cloning step added to its target function."""
    history, target = run.history, cloning.target
    was = history.listing(history.state(target.entity, cloning.before) or cloning.sources[0])
    now = history.listing(target)
    return run.cached(_evidence_reader).read(
        target.entity, now, _instruction_ids(now) - _instruction_ids(was)
    )


def _pairs(run: Recording, cloning: _Cloning) -> list[tuple[Copy, Copy]]:
    """Each instruction that a cloning step copied, paired with its copy."""
    history, reader, target = run.history, run.cached(_evidence_reader), cloning.target
    if not (new := run.cached(_new_instructions, cloning)):
        return []
    originals = [
        original
        for source in cloning.sources
        for original in reader.read(source.entity, history.listing(source))
    ]
    host = history.state(target.entity, cloning.before)
    calls = reader.read(target.entity, history.listing(host), set(cloning.calls)) if host else []
    names = {source.entity: source.name for source in cloning.sources}
    step = run.cached(Authors).step(cloning.after) or 0

    def described(item: Evidence, version: int, function: str) -> Copy:
        return Copy(step, version, function, item.key, item.text)

    return [
        (
            described(old, cloning.before, names[old.entity]),
            described(copy, cloning.after, target.name),
        )
        for old, copy in CloneMatcher(originals, new, calls).pairs()
    ]


def copies_of(run: Recording, function: str, key: int) -> list[Copy]:
    """The direct copies of one of a function's instructions, in the order of their steps."""
    copies = list[Copy]()
    with progress("Looking for copies", "step") as report:
        for entity in run.history.entities_named(function):
            nodes = run.history.life(entity)[1]
            for count, cloning in enumerate(run.cached(_CloningIndex).sources.get(entity, [])):
                report(count)
                form = nodes.form(key, cloning.before)
                if form is None or form not in nodes.tree(entity, cloning.before):
                    continue
                # Most steps clone some other part of the function, which is quicker to tell.
                kind = kind_of(nodes.texts([form])[0])
                if any(new.kind == kind for new in run.cached(_new_instructions, cloning)):
                    copies += (copy for old, copy in run.cached(_pairs, cloning) if old.key == key)
    return sorted(copies, key=lambda copy: copy.version)


def original_of(run: Recording, function: str, key: int) -> Copy | None:
    """The instruction that an instruction is a direct copy of, or None if none is known."""
    with progress("Looking for the original"):
        for entity in run.history.entities_named(function):
            states, nodes = run.history.life(entity)
            for delta in nodes.deltas((nodes.ids == key).nonzero()[0][:1]):
                if not 1 < states[delta].version <= run.data.last_version:
                    return None
                step_end = run.cached(Authors).end(states[delta].version)
                cloning = run.cached(_CloningIndex).targets.get((entity, step_end))
                pairs = run.cached(_pairs, cloning) if cloning else []
                return next((old for old, copy in pairs if copy.key == key), None)
    return None
