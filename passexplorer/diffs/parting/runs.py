"""Where two runs part, function by function."""

import functools
import heapq
import itertools
import threading

from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.inlining import definition_at
from passexplorer.analysis.symbols import labels_of, nearest_names, symbol_of
from passexplorer.diffs.counterparts import namesakes
from passexplorer.diffs.parting.following import CodeDifference
from passexplorer.diffs.parting.function_parting import FunctionParting, first_lasting_of
from passexplorer.diffs.parting.readers import ModuleReaders
from passexplorer.errors import InputError
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import progress


def defined_symbols(run: Recording) -> list[str]:
    """Return each function that has a body at any step. Call it through `run.cached`."""
    deltas = run.data.deltas
    has_body = (deltas["kind"] == Kind.DEFINITION) | (deltas["kind"] == Kind.MACHINE)
    return [run.data.strings[name] for name in dict.fromkeys(deltas["name"][has_body].tolist())]


def _no_such_function(name: str, symbols: list[str], which_run: str) -> InputError:
    listed = list_briefly(list(labels_of(symbols).values()))
    choices = f"The functions are {listed}." if symbols else "There are none."
    nearest = nearest_names(name, symbols)
    return InputError(f"{which_run} has a function {name!r} at any step.{nearest} {choices}")


def _position(parting: FunctionParting, index: int) -> tuple[int, int]:
    """Return what orders all functions' points: the steps that the runs have come to."""
    step_a, step_b = parting.points[index].reached
    return step_b, step_a


class RunParting:
    """Pairs the functions of two runs, and keeps what is worked out about each pair."""

    def __init__(self, a: Recording, b: Recording) -> None:
        if has_dags(a.data) or has_dags(b.data):
            raise InputError(
                "The inside of instruction selection holds DAGs, which cannot be compared as code. "
                "Compare the whole runs, or use px.diff on two snapshots."
            )
        self.runs = a, b
        self._partings: dict[tuple[str, str], FunctionParting] = {}
        self._lock = threading.Lock()

    @functools.cached_property
    def readers(self) -> ModuleReaders:
        """The readers of both runs' functions."""
        return ModuleReaders(*self.runs)

    @functools.cached_property
    def symbol_pairs(self) -> list[tuple[str, str]]:
        """Each function's symbol in both runs. One that a run lacks has the other run's twice."""
        old, new = (run.cached(defined_symbols) for run in self.runs)
        respelled = self.readers.respelled
        old_symbols = {respelled.get(symbol, symbol): symbol for symbol in old}
        known = set(new)
        lost = [symbol for name, symbol in old_symbols.items() if name not in known]
        gained = [symbol for symbol in new if symbol not in old_symbols]
        if lost and gained:
            old_symbols |= {new_symbol: symbol for symbol, new_symbol in namesakes(lost, gained)}
        pairs = [(old_symbols.get(symbol, symbol), symbol) for symbol in new]
        paired = {symbol for symbol, _ in pairs}
        return pairs + [(symbol, symbol) for symbol in lost if symbol not in paired]

    def symbols_for(self, name: str) -> tuple[str, str]:
        """Return both runs' symbols for the function that a user names."""
        for side in (1, 0):
            pairs = {pair[side]: pair for pair in self.symbol_pairs}
            bare = name.removeprefix("@")
            if symbol := (bare if bare in pairs else symbol_of(name, list(pairs))):
                return pairs[symbol]
        raise _no_such_function(name, [symbol for _, symbol in self.symbol_pairs], "Neither run")

    def twin_symbols(self, names: tuple[str, str]) -> tuple[str, str]:
        """Return the symbols of a function of the first run and of one of the second."""
        symbols = []
        for run, name, letter in zip(self.runs, names, "ab", strict=True):
            defined = run.cached(defined_symbols)
            bare = name.removeprefix("@")
            symbol = bare if bare in defined else symbol_of(name, defined)
            if not symbol:
                raise _no_such_function(name, defined, f"No module of run {letter}")
            symbols.append(symbol)
        return symbols[0], symbols[1]

    def function(self, symbols: tuple[str, str]) -> FunctionParting:
        """Return the comparison of a function of the first run with one of the second."""
        with self._lock:
            if symbols not in self._partings:
                are_twins = symbols not in self.symbol_pairs
                readers = ModuleReaders(*self.runs, symbols) if are_twins else self.readers
                self._partings[symbols] = FunctionParting(readers, symbols)
            return self._partings[symbols]

    @functools.cached_property
    def surviving_pairs(self) -> list[tuple[str, str]]:
        """Those of `symbol_pairs` whose function is in at least one run's result."""
        return [
            pair
            for pair in self.symbol_pairs
            if any(
                definition_at(run.history, symbol, run.data.final_version)
                for run, symbol in zip(self.runs, pair, strict=True)
            )
        ]

    @functools.cached_property
    def first_lasting(self) -> tuple[FunctionParting, CodeDifference] | None:
        """The earliest of the first lasting differences of the functions in the results."""
        partings = [self.function(pair) for pair in self.surviving_pairs]
        # Each function waits with the earliest point at which a lasting difference may yet begin,
        # and with how far it has been followed. Only the first in line is followed further.
        queue = [
            (_position(parting, parting.alike_points), number, parting.alike_points)
            for number, parting in enumerate(partings)
            if parting.alike_points < len(parting.points)
        ]
        heapq.heapify(queue)
        with progress("Comparing the runs", "step") as report:
            for count in itertools.count():
                if not queue:
                    break
                report(count)
                _, number, index = heapq.heappop(queue)
                parting = partings[number]
                first = _first_open_difference(parting, index)
                if index + 1 < len(parting.points):
                    bound = _position(parting, first.start if first else index + 1)
                    heapq.heappush(queue, (bound, number, index + 1))
                elif first and index == len(parting.points):
                    return parting, first
                elif first:
                    heapq.heappush(queue, (_position(parting, first.start), number, index + 1))
        lesser = [(parting, first) for parting in partings if (first := parting.first_lasting)]
        return min(
            lesser,
            key=lambda pair: (pair[1].is_slight, _position(pair[0], pair[1].start)),
            default=None,
        )


def _first_open_difference(parting: FunctionParting, index: int) -> CodeDifference | None:
    """Return the first difference that may last, of those that have begun by a point.

    Slight ones are left out, and so are those that two different sources start with.
    """
    first = first_lasting_of(parting.differences_until(index), skips_input=parting.has_two_sources)
    if first is None or first.is_slight or (parting.has_two_sources and first.start == 0):
        return None
    return first
