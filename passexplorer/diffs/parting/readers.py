"""Reads the functions of two runs in canonical form, so that they can be compared."""

import hashlib
import re
from collections.abc import Mapping

from passexplorer.diffs.counterparts import respellings
from passexplorer.ir import types
from passexplorer.ir.canonical.form import NO_FUNCTION, CanonicalFunction
from passexplorer.ir.canonical.functions import IrReader
from passexplorer.ir.canonical.instructions import NEWER_FLAGS, InstructionPattern
from passexplorer.ir.canonical.machine import MachinePattern, MachineReader
from passexplorer.ir.canonical.spelling import ModuleSpelling
from passexplorer.ir.listing import visible_text
from passexplorer.ir.module_text import data_layout_of
from passexplorer.ir.names import NAME, STRING, name_of, spelling_of
from passexplorer.ir.numbers import NODES
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind

# What follows each local name of the first run and of the second, so that no two are equal.
SUFFIXES = ("\0", "")
# A constant that nothing outside the module can name, and whose address means nothing.
_ANONYMOUS_CONSTANT = re.compile(
    rf"@{NAME} = (?:private|internal) unnamed_addr constant (.*?)(?:, align \d+)?$"
)
_GLOBAL = re.compile(rf"(@{NAME})|{STRING}")
_ADDRESS_NOTE = re.compile(r"(?:local_)?unnamed_addr |, align \d+$")
_PRODUCER = re.compile(rb"(?:clang|rustc) version [\d.]+")


def _producer(run: Recording) -> bytes:
    """Return the compiler and the release that a module names as its maker, or b""."""
    match = _PRODUCER.search(run.data.node_bytes.data)
    return match[0] if match else b""


def are_of_one_llvm(a: Recording, b: Recording) -> bool:
    """Return whether, as far as their recordings tell, one release of LLVM made two runs."""
    if not (is_from_log(a.data) and is_from_log(b.data)):
        return is_from_log(a.data) == is_from_log(b.data)
    return a.data.pipeline == b.data.pipeline and a.cached(_producer) == b.cached(_producer)


def _flags_never_printed(run: Recording) -> frozenset[str]:
    """Return the newer flags that a log has nowhere, and that its LLVM may therefore lack."""
    if not is_from_log(run.data):
        return frozenset()
    text = run.data.node_bytes.tobytes()
    return frozenset(
        flag
        for signs, flags in NEWER_FLAGS.items()
        if not any(sign.encode() in text for sign in signs)
        for flag in flags
    )


def _symbols(run: Recording) -> list[str]:
    """Return every name that a global has had in a run."""
    deltas = run.data.deltas
    numbers = dict.fromkeys(deltas["name"][deltas["entity"] != 0].tolist())
    return [run.data.strings[number] for number in numbers]


class ModuleReader:
    """Holds what the readers of one run's functions share. `renamed` maps some of its symbols."""

    def __init__(
        self, run: Recording, renamed: Mapping[str, str], unshared_flags: frozenset[str]
    ) -> None:
        self.run = run
        self._renamed = renamed
        self._globals: dict[str, str] = {}
        history, version = run.history, run.data.last_version
        metadata = history.metadata(version)
        self.spelling = ModuleSpelling(
            data_layout_of(history.preamble(version)),
            types.bodies_of(history.types(version).all()),
            self.spell_global,
            lambda number: NODES.masked((metadata.get(number) or "").partition(" = ")[2]),
            unshared_flags,
        )
        self.ir_patterns: dict[str, InstructionPattern] = {}
        self.machine_patterns: dict[object, MachinePattern] = {}

    def with_globals_spelled(self, text: str) -> str:
        """Return some IR with `spell_global` applied to each global in it."""
        return _GLOBAL.sub(
            lambda match: self.spell_global(match[1]) if match[1] else match[0], text
        )

    def spell_line(self, text: str) -> str:
        """Return what a variable's or a declaration's line says, in any LLVM's spelling.

        It is "" for an intrinsic's declaration. Another function's says only that it is declared.
        """
        if text.startswith("declare "):
            name = next((match[1] for match in _GLOBAL.finditer(text) if match[1]), "")
            return "" if name.startswith("@llvm.") else f"declare {self.spell_global(name)}"
        return self.with_globals_spelled(self.spelling.constant_text(_ADDRESS_NOTE.sub("", text)))

    def _contents(self, symbol: str) -> list[str]:
        """Return each value that an anonymous constant has had; none for any other global."""
        history = self.run.history
        contents = []
        for entity in history.entities_named(symbol):
            states = [state for state in history.life(entity)[0] if state.kind != Kind.GONE]
            if not states or states[-1].is_defined:
                return []
            constant = _ANONYMOUS_CONSTANT.match(visible_text(history.header(states[-1])))
            if not constant:
                return []
            contents.append(self.with_globals_spelled(self.spelling.constant_text(constant[1])))
        return contents

    def spell_global(self, spelling: str) -> str:
        """Return what stands for a global on both sides. A string, say, goes by its contents."""
        if spelling not in self._globals:
            symbol = name_of(spelling)
            # This is what a constant that refers to itself will find.
            self._globals[spelling] = spelling_of(self._renamed.get(symbol, symbol), "@")
            if contents := self._contents(symbol):
                digest = hashlib.sha256("\n".join(contents).encode(errors="replace")).hexdigest()
                self._globals[spelling] = f"@constant.{digest[:32]}"
        return self._globals[spelling]


class FunctionReader:
    """Reads the versions of one function of the first run (side 0) or of the second."""

    def __init__(self, module: ModuleReader, side: int) -> None:
        self._history = module.run.history
        self._ir = IrReader(module.spelling, module.ir_patterns, SUFFIXES[side])
        self._machine = MachineReader(module.spelling, module.machine_patterns, SUFFIXES[side])
        self._last: tuple[GlobalState | None, CanonicalFunction] = None, NO_FUNCTION

    def read(self, state: GlobalState | None) -> CanonicalFunction:
        """Return the canonical form of the function in a state. None gives one with no code."""
        if state is None:
            return NO_FUNCTION
        if state != self._last[0]:
            listing = self._history.listing(state)
            reader = self._machine if listing.is_machine_code else self._ir
            self._last = state, reader.read(listing)
        return self._last[1]


class ModuleReaders:
    """The readers of two runs. `twins` are two symbols that are to stand for each other."""

    def __init__(self, a: Recording, b: Recording, twins: tuple[str, str] | None = None) -> None:
        self.runs = a, b
        self.are_twins = twins is not None
        self.is_one_llvm = are_of_one_llvm(a, b)
        unshared_flags: frozenset[str] = frozenset()
        if not self.is_one_llvm:
            unshared_flags = a.cached(_flags_never_printed) | b.cached(_flags_never_printed)
        old, new = a.cached(_symbols), b.cached(_symbols)
        shared = set(old).intersection(new)
        lost, gained = ([name for name in side if name not in shared] for side in (old, new))
        # The second run's symbol for each of the first's that is only spelled in another way.
        self.respelled = respellings(lost, gained) if lost and gained else {}
        renamed = self.respelled | ({twins[0]: twins[1]} if twins else {})
        self.modules = ModuleReader(a, renamed, unshared_flags), ModuleReader(b, {}, unshared_flags)

    def function_readers(self) -> tuple[FunctionReader, FunctionReader]:
        """Return a new reader for one function of each run."""
        return FunctionReader(self.modules[0], 0), FunctionReader(self.modules[1], 1)
