"""A recorded function as objects to read, whose facts and alias queries are asked of LLVM."""

import functools
from typing import Any

from passexplorer.analysis import structure
from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.module_state import ModuleState
from passexplorer.errors import InputError
from passexplorer.ir.dag_nodes import ONLY_DAGS
from passexplorer.ir.listing import Listing
from passexplorer.ir.recorded import RecordedModule
from passexplorer.ir.values import Function, Objects, Value
from passexplorer.probes import value_facts
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.store.schema import Kind


class _RecordedModuleSource:
    """Gives `ir/recorded.py` what it reads of one version of the module."""

    def __init__(self, state: ModuleOfRun) -> None:
        self._state = state
        self._globals = {item.name: item for item in state.globals}
        self.locations = state.locations
        self.struct_bodies = state.struct_bodies
        kinds: dict[int, str] = {Kind.VARIABLE: "variable", Kind.DECLARATION: "declaration"}
        self.symbols = {
            name: kinds.get(item.kind, "definition") for name, item in self._globals.items()
        }
        self.flow_of = functools.cache(lambda name: structure.flow_of(self.listing_of(name).blocks))

    def listing_of(self, name: str) -> Listing:
        return self._state.history.listing(self._globals[name])

    def raw_facts(self, function: str) -> list[dict[str, Any]]:
        return value_facts.function_facts(self._state.run, self._state.version, function).values

    def aliasing(self, function: str, a: int | str, b: int | str) -> str:
        return value_facts.alias_result(self._state.run, self._state.version, function, a, b)


def _objects_at(run: RecordedRun, version: int) -> Objects:
    return Objects(RecordedModule(_RecordedModuleSource(ModuleState.at(run, version))))


def function_object(state: ModuleOfRun, function: str | None) -> Function:
    """A function as objects, which are made once for each version of the module."""
    if has_dags(state.run.data):
        raise InputError(ONLY_DAGS)
    objects = state.run.cached(_objects_at, state.version)
    result = objects.module.get(f"@{state.find(function).name}")
    assert isinstance(result, Function)
    return result


def position_of(state: ModuleOfRun, function: str, given: object) -> int | None:
    """Where one of the objects of `function_object` is among its function's values."""
    if not (isinstance(given, Value) and state.run.cached(_objects_at, state.version).owns(given)):
        return None
    parsed = function_object(state, function)
    values: list[Value] = [*parsed.arguments]
    for block in parsed.blocks:
        values += [block, *block.instructions]
    return next((position for position, value in enumerate(values) if value is given), None)
