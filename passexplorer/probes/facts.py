"""What LLVM's analyses know of a function at one step, as tables with the names of its diffs."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.errors import InputError, did_you_mean, is_text
from passexplorer.ir.lent_names import Local
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.parsing import parse_instruction
from passexplorer.ir.values import Instruction
from passexplorer.probes.marks import marked_table
from passexplorer.probes.objects import position_of
from passexplorer.probes.readable_ir import function_in_ir
from passexplorer.probes.value_facts import Facts, alias_result, function_facts, values_of
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.support.frames import frame

# The names and the types of the columns for values, and for loops.
VALUE_COLUMNS: dict[str, object] = {
    "known_bits": str,
    "range": str,
    "signed_range": str,
    "demanded_bits": str,
    "may_be_poison": "boolean",
    "scev": str,
    "exit_value": str,
    "alignment": "Int64",
    "clobber": str,
    "cost": "Int64",
}
LOOP_COLUMNS: dict[str, object] = {
    "trip_count": "Int64",
    "max_trip_count": "Int64",
    "backedge_taken_count": str,
    "max_backedge_taken_count": str,
}
# MemorySSA's word for memory as it was when the function was called.
ON_ENTRY = "liveOnEntry"


class ValueFacts(NamedTuple):
    """A value, its facts by the names of their columns, and what last wrote the memory it reads."""

    value: Local
    facts: Facts
    clobber: Local | None = None

    def cells(self, columns: dict[str, object]) -> list[object]:
        """Its fact for each of some columns, or None where it has none."""
        return [self.facts.get(name) for name in columns]


def describe_value(position: int, facts: Facts, value_at: Callable[[int], Local]) -> ValueFacts:
    """The facts of the value at a position, with its clobber in words in place of a position."""
    if "clobber" not in facts:
        return ValueFacts(value_at(position), facts)
    if facts["clobber"] < 0:
        return ValueFacts(value_at(position), facts | {"clobber": ON_ENTRY})
    clobber = value_at(facts["clobber"])
    words = f"MemoryPhi in {clobber.spelling}" if clobber.kind == "block" else clobber.text
    return ValueFacts(value_at(position), facts | {"clobber": words}, clobber)


def _all_values(run: RecordedRun, version: int, function: str) -> list[ValueFacts]:
    """What LLVM's analyses know of each argument, block and instruction of a function."""
    answer = function_facts(run, version, function)
    values = run.cached(values_of, ModuleState.at(run, version).find(function))
    return [describe_value(at, facts, values.__getitem__) for at, facts in enumerate(answer.values)]


def facts_of_all_values(state: ModuleOfRun, function: str | None) -> list[ValueFacts]:
    """Each argument, block and instruction of a function, in order, with its facts."""
    return state.run.cached(_all_values, state.version, state.find(function).name)


def _blocks_of(state: ModuleOfRun, function: str | None) -> list[ValueFacts]:
    return [item for item in facts_of_all_values(state, function) if item.value.kind == "block"]


def _value_table(state: ModuleOfRun, function: str | None) -> pd.DataFrame:
    """A row for each argument and instruction, with what LLVM's analyses know of it."""
    rows = (
        (item.value.label, *item.cells(VALUE_COLUMNS), item.value.block or None, item.value.text)
        for item in facts_of_all_values(state, function)
        if item.value.kind != "block"
    )
    columns = {"value": str, **VALUE_COLUMNS, "block": str, "text": str}
    return frame(rows, columns).set_index("value")


def _block_table(state: ModuleOfRun, function: str | None) -> pd.DataFrame:
    """A row for each block, with its estimated frequency."""
    rows = ((block.value.block, block.facts["frequency"]) for block in _blocks_of(state, function))
    return frame(rows, {"block": str, "frequency": float}).set_index("block")


def _edge_table(state: ModuleOfRun, function: str | None) -> pd.DataFrame:
    """A row for each edge of the control-flow graph, with its probability and frequency."""
    blocks = state.listing(function).blocks
    names = {block.id: block.name for block in blocks}
    rows = []
    for block, (_, facts, _) in zip(blocks, _blocks_of(state, function), strict=True):
        for (target, label), share in zip(block.successors, facts["probabilities"], strict=True):
            rows.append((block.name, names[target], label, share, share * facts["frequency"]))
    columns = {"source": str, "target": str, "label": str, "probability": float, "frequency": float}
    return frame(rows, columns)


def _loop_table(state: ModuleOfRun, function: str | None) -> pd.DataFrame:
    """A row for each loop, by its header, with what scalar evolution knows of it."""
    rows = (
        (block.value.block, *block.cells(LOOP_COLUMNS))
        for block in _blocks_of(state, function)
        if "backedge_taken_count" in block.facts
    )
    return frame(rows, {"header": str, **LOOP_COLUMNS}).set_index("header")


_TABLES = {
    "values": _value_table,
    "blocks": _block_table,
    "edges": _edge_table,
    "loops": _loop_table,
}


def table(state: ModuleOfRun, function: str | None, of: str) -> pd.DataFrame:
    """The facts of a function's "values", "blocks", "edges" or "loops", a row for each."""
    if of not in list(_TABLES):
        nearest = did_you_mean(str(of), _TABLES)
        raise InputError(f"There are facts for {', '.join(_TABLES)}, not {of!r}.{nearest}")
    omissions = function_facts(state.run, state.version, state.find(function).name).omissions
    return marked_table(_TABLES[of](state, function), state.run, omissions)


def with_sigil(name: str) -> str:
    """A value's name as an operand: with % before it, unless it has % or @ already."""
    return name if name.startswith(("%", "@")) else spelling_of(name)


def _opcode_and_type(state: ModuleOfRun, function: str, value: Local) -> tuple[str, str]:
    """The opcode and the IR type of a local value. A block's or argument's opcode is ""."""
    if value.kind == "block":
        return "", "label"
    if value.kind == "argument":
        return "", value.text.removesuffix(f" {value.spelling}")
    instructions = (item for block in state.listing(function).blocks for item in block.instructions)
    text = next(item.own_text for item in instructions if item.id == value.key)
    parsed = parse_instruction(text, state.struct_bodies)
    return parsed.opcode, parsed.type


def _global_named(state: ModuleOfRun, spelling: str) -> str:
    """The name of the global that is spelled as "@name". Raises `InputError` if there is none."""
    names = [item.name for item in state.globals]
    name = name_of(spelling)
    if name not in names:
        raise InputError(f"There is no global {spelling} {state.when}.{did_you_mean(name, names)}")
    return name


def _locate_pointer(state: ModuleOfRun, function: str, given: object) -> int | str:
    """The position of the pointer, load or store that a user means; or a global's name."""
    if isinstance(given, Instruction) and not given.name:
        wanted = given.text.strip()
    else:
        wanted = str(given).strip()
    if not is_text(wanted):
        raise InputError(f"{wanted!a} is not the name of a value.")
    if wanted.startswith("@"):
        return _global_named(state, wanted)
    values = state.run.cached(values_of, state.find(function))
    position = position_of(state, function, given)
    if position is None:
        spelling = with_sigil(wanted)
        matches = (
            at
            for at, value in enumerate(values)
            if value.spelling == spelling or value.text == wanted
        )
        position = next(matches, None)
    if position is None:
        nearest = did_you_mean(wanted, (value.spelling for value in values))
        raise InputError(f"{function} has no value {wanted!r} {state.when}.{nearest}")
    opcode, kind = _opcode_and_type(state, function, values[position])
    # LLVM 14 writes a pointer's type as in `i32*`.
    is_pointer = kind.partition(" ")[0] == "ptr" or kind.endswith("*")
    if opcode not in ("load", "store") and not is_pointer:
        raise InputError(f"{wanted} is not a pointer, a load or a store. Its type is {kind}.")
    return position


def aliasing(state: ModuleOfRun, function: str | None, a: object, b: object) -> str:
    """Whether two pointers, loads or stores alias, given as the user names them."""
    name = function_in_ir(state, function).name
    first, second = _locate_pointer(state, name, a), _locate_pointer(state, name, b)
    return alias_result(state.run, state.version, name, first, second)
