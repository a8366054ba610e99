"""Checks that two variants did the same, since it is easy to be fast and wrong.

Each variant is run twice, in different layouts. What differs between its own two runs, such as an
address or a time, says nothing of the variant, and is left out of the comparison.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from passexplorer.building.program_runs import quoted_line
from passexplorer.errors import RunError
from passexplorer.probes.calls.array_types import Array
from passexplorer.support.markup import list_briefly
from passexplorer.support.output_words import WORD

# A number or a phrase, the contents of some memory, or text.
Observation = int | float | np.floating | str | None | Array | bytes
# By a float's size in bytes: the share by which rounding in another order may change a result.
_ROUNDING = {2: 5e-2, 4: 1e-3}
_ROUNDING_OF_DOUBLES = 1e-8
_MOST_THAT_MAY_BE_ROUNDING = 0.1
_POINTER_BYTES = 8
_DECIMAL = re.compile(rb"([-+]?\d+(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]\d+))")


class Behaviour(NamedTuple):
    """What one run was seen to do. Each observation's key is a phrase, such as "the result"."""

    observations: dict[str, Observation]
    # The observations that the run left as they were. They matter only if another run changed them.
    untouched: frozenset[str] = frozenset()
    # What else it may have made or changed, which cannot be seen. Each is a phrase too.
    unseen: tuple[str, ...] = ()


class _Difference(NamedTuple):
    """Where two observations differ most, and what each has there."""

    place: str
    value: object
    expected: object
    # For floats: the difference as a share of the largest, and the share that rounding explains.
    share: float = math.inf
    rounding: float = 0


def _fields_of(array: Array, path: str = "") -> Iterator[tuple[str, Array]]:
    """Yield each field of an array of structs, without the padding; or else the array itself."""
    if array.dtype.names is None:
        yield path, array
    for name in array.dtype.names or ():
        yield from _fields_of(array[name], f"{path}.{name}")


def _varying_elements(first: Array, second: Array) -> Array:
    """Return which elements differ in two runs, or lie in the same 8 bytes as one that does."""
    flat_first, flat_second = (np.ascontiguousarray(run).reshape(-1) for run in (first, second))
    size = first.itemsize
    differs = flat_first.view(np.uint8) != flat_second.view(np.uint8)
    if first.dtype.kind not in "fc":
        words = np.pad(differs, (0, -len(differs) % _POINTER_BYTES)).reshape(-1, _POINTER_BYTES)
        differs = words.any(axis=1).repeat(_POINTER_BYTES)[: len(differs)]
    return np.reshape(differs.reshape(-1, size).any(axis=1), first.shape)


def _difference_of_arrays(actual: Array, expected: Array, ignored: Array) -> _Difference | None:
    """Return the largest difference of floats, or the first of other types. NaN equals NaN."""
    differs = (actual != expected) & ~ignored
    is_float = expected.dtype.kind in "fc"
    if is_float:
        differs &= ~(np.isnan(actual) & np.isnan(expected))
    if not differs.any():
        return None
    share, rounding, flat_index = math.inf, 0.0, differs.argmax()
    if is_float:
        with np.errstate(all="ignore"):
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            shares = np.where(differs, np.abs(actual - expected) / largest, -1)
        shares[np.isnan(shares)] = math.inf
        flat_index = shares.argmax()
        share = float(shares.flat[flat_index])
        rounding = _ROUNDING.get(expected.real.itemsize, _ROUNDING_OF_DOUBLES)
    index = tuple(map(int, np.unravel_index(flat_index, differs.shape)))
    place = f" at {list(index)}" if differs.size > 1 else ""
    return _Difference(place, actual[index], expected[index], share, rounding)


def _shown(line: bytes | None) -> str:
    return "missing" if line is None else quoted_line(line.decode(errors="backslashreplace"))


def _share_between_lines(line: bytes, expected: bytes) -> float:
    """Return by what share two lines' decimal numbers differ; infinity if anything else does."""
    parts, expected_parts = _DECIMAL.split(line), _DECIMAL.split(expected)
    if parts[::2] != expected_parts[::2]:
        return math.inf
    pairs = zip(map(float, parts[1::2]), map(float, expected_parts[1::2]), strict=True)
    return max((abs(a - b) / max(abs(a), abs(b)) for a, b in pairs if a != b), default=0)


def _without_varying_words(lines: Sequence[bytes | None]) -> tuple[bytes, bytes] | None:
    """Return the variant's line and the baseline's, with a star for each word that varies.

    `lines` has the variant's two runs, then the baseline's. None means that their words do not
    line up.
    """
    texts = [(line or b"").decode("latin-1") for line in lines]
    words = [WORD.findall(text) for text in texts]
    if len(set(map(len, words))) > 1:
        return None
    is_varying = [
        actual != again or expected != expected_again
        for actual, again, expected, expected_again in zip(*words, strict=True)
    ]

    def starred(text: str) -> bytes:
        varies = iter(is_varying)
        text = WORD.sub(lambda word: "*" if next(varies) else word[0], text)
        # A word of another length is often padded otherwise.
        return " ".join(text.split()).encode("latin-1")

    return starred(texts[0]), starred(texts[2])


class Checker:
    """Compares variants with the baseline, and collects `notes` on what it let pass.

    Floats may differ by the share `tolerance`. If that is None, they may differ by what rounding
    explains if `allows_rounding`, and otherwise not at all. `advice` ends an error's message, in
    the place of advice on the arguments of `px.benchmark`.
    """

    def __init__(self, tolerance: float | None, *, allows_rounding: bool, advice: str = "") -> None:
        self._advice = advice
        self._tolerance, self._allows_rounding = tolerance, allows_rounding
        self._varying: list[str] = []
        self._unseen: list[str] = []
        self._rounded: dict[str, float] = {}

    @property
    def notes(self) -> list[str]:
        """Sentences on what was not compared, and on what agreed only roughly."""
        notes = []
        if self._varying:
            notes.append(
                f"Some of {list_briefly(self._varying)} changes from run to run, as an address or "
                "a time does, so that part was not compared."
            )
        if self._unseen:
            notes.append(f"The check of the results cannot see {list_briefly(self._unseen)}.")
        if self._rounded:
            notes.append(
                f"The floats of {list_briefly(self._rounded)} differ from the baseline's by up to "
                f"{max(self._rounded.values()):.1g} of their size, or of the largest in their "
                "array. That was taken for rounding."
            )
        return notes

    def _in_text(self, label: str, runs: Sequence[bytes]) -> Iterator[_Difference]:
        """Yield the lines that differ. `runs` has the variant's two, then the baseline's."""
        if len(set(runs)) == 1:
            return
        lines = [dict(enumerate(text.split(b"\n"))) for text in runs]
        for number in range(max(map(len, lines))):
            versions = [run.get(number) for run in lines]
            actual, again, expected, expected_again = versions
            if actual != again or expected != expected_again:
                self._varying.append(label)
                actual, expected = _without_varying_words(versions) or (None, None)
            if actual != expected:
                share = math.inf
                if actual is not None and expected is not None:
                    share = _share_between_lines(actual, expected)
                place = f" on line {number + 1}"
                yield _Difference(place, _shown(actual), _shown(expected), share, _ROUNDING[4])

    def _in_arrays(self, label: str, runs: Sequence[Array]) -> Iterator[_Difference]:
        """Yield the largest difference in each field. `runs` is as for `_in_text`."""
        if runs[0].nbytes != runs[2].nbytes:
            yield _Difference("", f"{runs[0].nbytes:,} bytes", f"{runs[2].nbytes:,} bytes")
            return
        if runs[0].dtype != runs[2].dtype:
            runs = [run.view(runs[2].dtype) for run in runs]
        for fields in zip(*map(_fields_of, runs), strict=True):
            actual, again, expected, expected_again = (array for _, array in fields)
            varying = _varying_elements(actual, again) | _varying_elements(expected, expected_again)
            if varying.any():
                self._varying.append(label)
            if difference := _difference_of_arrays(actual, expected, varying):
                yield difference._replace(place=difference.place + fields[0][0])

    def _differences(self, label: str, runs: Sequence[Observation]) -> Iterator[_Difference]:
        """Yield how one observation differs. `runs` is as for `_in_text`."""
        texts = [run for run in runs if isinstance(run, bytes)]
        arrays = [run for run in runs if isinstance(run, np.ndarray)]
        floats = [np.array([run]) for run in runs if isinstance(run, np.floating)]
        actual, again, expected, expected_again = runs
        if len(texts) == len(runs):
            yield from self._in_text(label, texts)
        elif len(arrays) == len(runs):
            yield from self._in_arrays(label, arrays)
        elif len(floats) == len(runs):
            coarsest = min((run.dtype for run in floats), key=lambda dtype: dtype.itemsize)
            yield from self._in_arrays(label, [run.astype(coarsest) for run in floats])
        elif actual != again or expected != expected_again:
            self._varying.append(label)
        elif actual != expected:
            yield _Difference("", actual, expected)

    def _allowed_share(self, difference: _Difference) -> float:
        if self._tolerance is not None:
            return self._tolerance
        return difference.rounding if self._allows_rounding else 0

    def check(
        self, name: str, runs: list[Behaviour], baseline: str, baseline_runs: list[Behaviour]
    ) -> None:
        """Raise `RunError` unless a variant's two runs did what the baseline's two did."""
        behaviours = [*runs, *baseline_runs]
        self._unseen += (phrase for behaviour in behaviours for phrase in behaviour.unseen)
        for label in baseline_runs[0].observations:
            if any(label not in behaviour.observations for behaviour in behaviours):
                continue
            if all(label in behaviour.untouched for behaviour in behaviours):
                continue
            observed = [behaviour.observations[label] for behaviour in behaviours]
            for difference in self._differences(label, observed):
                if difference.share > self._allowed_share(difference):
                    raise _disagreement(label, baseline, difference, self._advice)
                self._rounded[name] = max(self._rounded.get(name, 0), difference.share)


def _disagreement(label: str, baseline: str, difference: _Difference, advice: str) -> RunError:
    """Return the error for a variant that does not do what the baseline does."""
    if not advice and difference.share < _MOST_THAT_MAY_BE_ROUNDING:
        enough = 10 ** math.ceil(math.log10(difference.share))
        advice = f"If that is only rounding, pass tolerance={enough:g}."
    advice = advice or "To time it all the same, pass check=False."
    if "nan" in (str(difference.value), str(difference.expected)):
        advice = f"-ffast-math assumes that there is no NaN. {advice}"
    return RunError(
        f"The results do not agree: {label}{difference.place} is {difference.value!s}, and with "
        f"{baseline} it is {difference.expected!s}. {advice}"
    )
