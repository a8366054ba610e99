"""When the module has each definition of a metadata node, a struct type or a comdat.

The log keeps a definition for good, but the module prints it only while another line uses it.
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

# Each search string costs a scan of all the recorded text. Past this, read every node.
_MOST_PIECES = 12


class DefinitionChange(NamedTuple):
    """What one step did to one definition. Its line is None where the module lacks it."""

    version: int  # the last that the step made
    before: str | None
    after: str | None


class _LoggedDefinition(NamedTuple):
    """One logged text of a metadata node, type or comdat, and the names that it refers to."""

    version: int
    key: tuple[Kind, int]  # lasts when a type is renamed
    name: str
    children: list[str]
    text: str


def _logged_definitions(run: Recording) -> list[_LoggedDefinition]:
    """Every definition of a type, comdat or metadata node that the run logged."""
    definitions, authors, last = [], run.cached(Authors), run.data.last_version
    for kind in (Kind.TYPES, Kind.METADATA):
        for version, key, text in run.history.definitions(kind):
            tick()
            if version <= last:
                parts = references.parts_of(text)
                definitions.append(
                    _LoggedDefinition(authors.end(version), (kind, key), *parts, text)
                )
    return definitions


def _leading_to(names: set[str], logged: list[_LoggedDefinition]) -> set[str]:
    """These names, and those of all the definitions that ever refer to them, even indirectly."""
    parents = defaultdict(list)
    for definition in logged:
        for child in definition.children:
            parents[child].append(definition.name)
    reached, queue = set(names), list(names)
    for name in queue:
        fresh = set(parents[name]) - reached
        reached |= fresh
        queue += fresh
    return reached


def _shared_prefix(piece: str) -> str:
    """The start of a search string, which is short enough to stand for many others too."""
    if piece == "comdat":
        return piece
    return piece[:2] if piece[0] == "%" else "!"


def _search_strings(names: set[str]) -> set[bytes]:
    """Strings of which at least one is in every line that uses one of these definitions."""
    pieces = {"comdat" if name.startswith("$") else name for name in names}
    if len(pieces) > _MOST_PIECES:
        pieces = {_shared_prefix(piece) for piece in pieces}
    return {piece.encode() for piece in pieces}


def _uses(run: Recording, names: set[str]) -> Iterator[tuple[int, list[str], list[str]]]:
    """Yield each version with the uses of these definitions that other lines lost and gained."""
    sigils = {name[0] for name in names}
    types = {name[:3] for name in names if name[0] == "%"}

    def read(text: str, state: GlobalState, is_header: bool) -> list[str]:
        """The definitions that one recorded text uses, among those that are followed."""
        used = references.nodes_in(text) if "!" in sigils else []
        if state.kind != Kind.MACHINE:
            if any(prefix in text for prefix in types):
                used += references.types_in(text)
            if is_header:
                used += references.comdats_in(text, state.name)
        return [name for name in used if name in names]

    for change in node_changes(run, run.history.offsets_of(_search_strings(names)), read):
        lost = [name for _, used in change.gone for name in used]
        gained = [name for _, used in change.come for name in used]
        # The IR stays in the module, behind the machine code.
        was_ir = change.before is not None and change.before.kind != Kind.MACHINE
        if was_ir and change.after.kind == Kind.MACHINE:
            lost = []
        yield change.version, lost, gained
    lost = []
    for version, _, text in run.history.definitions(Kind.PREAMBLE):
        if version <= run.data.last_version:
            gained = [name for name in references.nodes_in(text) if name in names]
            yield run.cached(Authors).end(version), lost, gained
            lost = gained


def _replay(
    logged: Iterable[_LoggedDefinition],
    uses: Iterable[tuple[int, list[str], list[str]]],
    names: set[str],
) -> Iterator[DefinitionChange]:
    """Replay the definitions and their uses, and yield each change to what the module prints."""
    defined, used = defaultdict(list), defaultdict(list)
    for definition in logged:
        defined[definition.version].append(definition)
    for version, *sides in uses:
        used[version].append(sides)
    graph = Reachability()
    latest: dict[tuple[Kind, int], _LoggedDefinition] = {}
    by_name: dict[str, _LoggedDefinition] = {}
    shown: dict[tuple[Kind, int], str] = {}
    for version in sorted(defined.keys() | used.keys()):
        tick()
        for definition in defined[version]:
            latest[definition.key] = by_name[definition.name] = definition
            graph.link(definition.name, [child for child in definition.children if child in names])
        for lost, gained in used[version]:
            graph.hold(gained)
            graph.release(lost)
        flipped = {by_name[name].key for name in graph.settle() if name in by_name}
        for key in sorted(flipped.union(definition.key for definition in defined[version])):
            before, after = shown.pop(key, None), None
            if latest[key].name in graph.reached:
                after = shown[key] = latest[key].text
            if before != after:
                yield DefinitionChange(version, before, after)


def _changes(run: Recording, names: set[str]) -> list[DefinitionChange]:
    """The changes to the definitions with these names, in order."""
    logged = (
        definition for definition in run.cached(_logged_definitions) if definition.name in names
    )
    return list(_replay(logged, _uses(run, names), names))


def _all_changes(run: Recording) -> list[DefinitionChange]:
    """The changes to every definition in the run, in order."""
    return _changes(run, {definition.name for definition in run.cached(_logged_definitions)})


def definition_changes(run: Recording, text: str) -> list[DefinitionChange]:
    """The changes to definitions that contain `text` before or after the change, in order."""
    logged = run.cached(_logged_definitions)
    keys = {definition.key for definition in logged if text in definition.text}
    if not keys:
        return []
    names = _leading_to(
        {definition.name for definition in logged if definition.key in keys}, logged
    )
    # In debug information, most nodes lead to any given one. It is then quicker to follow all the
    # definitions, once for all searches.
    changes = run.cached(_all_changes) if 2 * len(names) > len(logged) else _changes(run, names)
    return [
        change
        for change in changes
        if text in (change.before or "") or text in (change.after or "")
    ]
