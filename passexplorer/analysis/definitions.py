"""When the module has each definition of a metadata node, a struct type or a comdat.

The log keeps one for good, but the module has it only while its other lines lead to it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.node_changes import node_changes
from passexplorer.analysis.reachability import Reachability
from passexplorer.ir import references
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import tick

# Each is a pass over all the recorded text, so for more it is quicker to read every node.
_MOST_PIECES = 12


class DefinitionChange(NamedTuple):
    """What one step did to one definition. Its line is None where the module lacks it."""

    version: int  # the last that the step made
    before: str | None
    after: str | None


class _Definition(NamedTuple):
    version: int
    key: tuple[Kind, int]  # lasts when a type is renamed
    name: str
    children: list[str]
    text: str


def _logged(run: Recording) -> list[_Definition]:
    found, authors, last = [], run.cached(Authors), run.data.last_version
    for kind in (Kind.TYPES, Kind.METADATA):
        for version, key, text in run.history.definitions(kind):
            tick()
            if version <= last:
                parts = references.parts_of(text)
                found.append(_Definition(authors.end(version), (kind, key), *parts, text))
    return found


def _leading_to(names: set[str], logged: list[_Definition]) -> set[str]:
    """Those definitions, and all that lead to them at any time."""
    parents = defaultdict(list)
    for each in logged:
        for child in each.children:
            parents[child].append(each.name)
    found, queue = set(names), list(names)
    for name in queue:
        fresh = set(parents[name]) - found
        found |= fresh
        queue += fresh
    return found


def _pieces(names: set[str]) -> set[bytes]:
    """Text of which any line that uses one of these definitions has some."""
    pieces = {"comdat" if name.startswith("$") else name for name in names}
    if len(pieces) > _MOST_PIECES:
        pieces = {
            each if each == "comdat" else each[:2] if each[0] == "%" else "!" for each in pieces
        }
    return {each.encode() for each in pieces}


def _uses(run: Recording, names: set[str]) -> Iterator[tuple[int, list[str], list[str]]]:
    """Versions, with the uses of these definitions that the module's other lines lose and gain."""
    sigils = {name[0] for name in names}
    types = {name[:3] for name in names if name[0] == "%"}

    def read(text: str, state: GlobalState, is_header: bool) -> list[str]:
        used = references.nodes_in(text) if "!" in sigils else []
        if state.kind != Kind.MACHINE:
            used += references.types_in(text) if any(each in text for each in types) else []
            used += references.comdats_in(text, state.name) if is_header else []
        return [name for name in used if name in names]

    for change in node_changes(run, run.history.offsets_of(_pieces(names)), read):
        lost, gained = (
            [n for _, used in side for n in used] for side in (change.gone, change.come)
        )
        # The IR stays in the module, behind the machine code.
        is_selected = change.before and change.before.kind != Kind.MACHINE == change.after.kind
        yield change.version, [] if is_selected else lost, gained
    lost = []
    for version, _, text in run.history.definitions(Kind.PREAMBLE):
        if version <= run.data.last_version:
            gained = [name for name in references.nodes_in(text) if name in names]
            yield run.cached(Authors).end(version), lost, gained
            lost = gained


def _replay(
    logged: Iterable[_Definition], uses: Iterable[tuple[int, list[str], list[str]]], names: set[str]
) -> Iterator[DefinitionChange]:
    defined, used = defaultdict(list), defaultdict(list)
    for each in logged:
        defined[each.version].append(each)
    for version, *sides in uses:
        used[version].append(sides)
    graph = Reachability()
    latest: dict[tuple[Kind, int], _Definition] = {}
    by_name: dict[str, _Definition] = {}
    shown: dict[tuple[Kind, int], str] = {}
    for version in sorted(defined.keys() | used.keys()):
        tick()
        for each in defined[version]:
            latest[each.key] = by_name[each.name] = each
            graph.link(each.name, [child for child in each.children if child in names])
        for lost, gained in used[version]:
            graph.hold(gained)
            graph.release(lost)
        flipped = {by_name[name].key for name in graph.settle() if name in by_name}
        for key in sorted(flipped.union(each.key for each in defined[version])):
            before, after = shown.pop(key, None), None
            if latest[key].name in graph.reached:
                after = shown[key] = latest[key].text
            if before != after:
                yield DefinitionChange(version, before, after)


def _changes(run: Recording, names: set[str]) -> list[DefinitionChange]:
    logged = (each for each in run.cached(_logged) if each.name in names)
    return list(_replay(logged, _uses(run, names), names))


def _all_changes(run: Recording) -> list[DefinitionChange]:
    return _changes(run, {each.name for each in run.cached(_logged)})


def definition_changes(run: Recording, text: str) -> list[DefinitionChange]:
    """The changes, in order, that have some text in the definition before them or after."""
    logged = run.cached(_logged)
    keys = {each.key for each in logged if text in each.text}
    if not keys:
        return []
    names = _leading_to({each.name for each in logged if each.key in keys}, logged)
    # Debug information is so closely knit that most of it leads to any part. That is followed once.
    changes = run.cached(_all_changes) if 2 * len(names) > len(logged) else _changes(run, names)
    return [each for each in changes if text in (each.before or "") or text in (each.after or "")]
